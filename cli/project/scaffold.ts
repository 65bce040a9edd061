import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { up as findUp } from 'empathic/find';
import { projectRoot } from '../../runtime/roots.js';

export const STARTER = 'hello';

interface ScaffoldedFile {
  path: string;
  action: 'created' | 'updated' | 'linked' | 'kept';
}

const DECLARATION = `import { approval, step, workflow } from 'remand';
import { z } from 'zod';

// The shape of the work. \`remand compile\` checks it, and writes hello.gen.ts, which types the handlers.
export default workflow('hello', {
  input: z.object({ name: z.string().default('world') }),
  steps: [
    step('draft', { output: z.string() }),
    // A no goes back to "draft" with its note, at most twice.
    approval('review', { question: 'Send this greeting?', target: 'draft', maxKickbacks: 2 }),
    step('send', { irreversible: true }),
  ],
});
`;

const HANDLERS = `import { implement } from './hello.gen.js';

export default implement({
  // After a no, \`findings\` has the note.
  draft: ({ input, findings }) => [\`Hello, \${input.name}!\`, ...findings.map(({ note }) => \`PS: \${note}\`)].join('\\n'),
  send: ({ outputs }) => {
    console.log(outputs.draft);
  },
});
`;

/** Makes the current folder a project whose first run works. Nothing that is there is replaced. */
export function scaffold(): ScaffoldedFile[] {
  const packageFile = findUp('package.json')
    ? []
    : [create('package.json', '{\n  "private": true,\n  "type": "module"\n}\n')];
  const links = ['remand', 'zod'].flatMap(linkIfMissing);
  const ignored = links.length > 0 ? ['.remand', 'node_modules'] : ['.remand'];
  return [...starterFiles(), ...packageFile, ...links, ignore(ignored)];
}

/** Writes the declaration and its handlers, or neither: ours would not fit a file of that name that is already there. */
function starterFiles(): ScaffoldedFile[] {
  const files = new Map([
    [`${STARTER}.workflow.ts`, DECLARATION],
    [`${STARTER}.handlers.ts`, HANDLERS],
  ]);
  const existing = [...files.keys()].filter((path) => existsSync(path));
  if (existing.length > 0) return existing.map((path) => ({ path, action: 'kept' }));
  return [...files].map(([path, text]) => create(path, text));
}

function create(path: string, text: string): ScaffoldedFile {
  writeFileSync(path, text, { flag: 'wx' });
  return { path, action: 'created' };
}

/** Links a package into `node_modules`, since the project cannot import a copy that is global or in a checkout. */
function linkIfMissing(name: string): ScaffoldedFile[] {
  const path = join('node_modules', name);
  if (findUp(path)) return [];
  mkdirSync('node_modules', { recursive: true });
  symlinkSync(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)), path, 'junction');
  return [{ path, action: 'linked' }];
}

/** The database holds every input, output and note, so it is kept out of git. */
function ignore(names: string[]): ScaffoldedFile {
  const path = relative('.', resolve(projectRoot(), '.gitignore'));
  if (!existsSync(path)) return create(path, `${names.join('\n')}\n`);
  const text = readFileSync(path, 'utf8');
  const present = text.split('\n').map((line) => line.trim().replace(/^\/|\/$/g, ''));
  const absent = names.filter((name) => !present.includes(name));
  if (absent.length === 0) return { path, action: 'kept' };
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  appendFileSync(path, `${text === '' || text.endsWith('\n') ? '' : lineEnd}${absent.join(lineEnd)}${lineEnd}`);
  return { path, action: 'updated' };
}
