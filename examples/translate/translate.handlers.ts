import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { implement } from './translate.gen.js';
import { translate } from './translator.js';

const source = fileURLToPath(new URL('source', import.meta.url));
const out = fileURLToPath(new URL('out', import.meta.url));

export default implement({
  collect: async () => {
    const names = (await readdir(source)).sort();
    return Promise.all(names.map(async (name) => ({ name, text: await readFile(join(source, name), 'utf8') })));
  },

  // One handler serves every file, and gets only the notes that were sent to its own.
  draft: ({ item, findings }) =>
    translate(
      item.text,
      findings.map(({ note }) => note),
    ),

  placeholders: ({ item, outputs }) => {
    const lost = (item.text.match(/\{\w+\}/g) ?? []).filter((placeholder) => !outputs.draft.includes(placeholder));
    if (lost.length === 0) return { approved: true };
    return { approved: false, note: lost.map((placeholder) => `"${placeholder}" is "${placeholder}"`).join('\n') };
  },

  publish: async ({ outputs }) => {
    await mkdir(out, { recursive: true });
    for (const file of outputs.files) {
      if (file.status === 'passed') await writeFile(join(out, file.key), file.outputs.draft);
    }
  },
});
