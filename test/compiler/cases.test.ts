// Each code has a folder in cases/, with a project that must `fail`, a near miss that must `pass`, and expected.txt.
// After a change, `npm run build && npx vitest run test/compiler/cases.test.ts -u` rewrites expected.txt and the docs.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { structuredPatch } from 'diff';
import { beforeAll, describe, expect, test } from 'vitest';
import { CODES } from '../../compiler/diagnostics/codes.js';
import { renderDiagnostics } from '../../compiler/diagnostics/formats/text.js';

const CASES = fileURLToPath(new URL('cases', import.meta.url));
const BUILD = new URL('../../dist/compiler/build/build.js', import.meta.url).href;
const codes = readdirSync(CASES);
const results = new Map();

// One process checks them all, since ts-morph is slow to load.
beforeAll(() => {
  const folders = codes.flatMap((code) => [join(CASES, code, 'fail'), join(CASES, code, 'pass')]);
  const script = `
    const { build } = await import(${JSON.stringify(BUILD)});
    const results = [];
    for (const cwd of ${JSON.stringify(folders)}) results.push(await build({ cwd, paths: [], write: false }));
    console.log(JSON.stringify(results));`;
  const printed = execFileSync(process.execPath, ['--input-type=module'], { input: script, encoding: 'utf8' });
  for (const [index, result] of JSON.parse(printed).entries()) results.set(folders[index], result);
});

const resultOf = (code, side) => results.get(join(CASES, code, side));
const printedFor = (code) => renderDiagnostics(resultOf(code, 'fail').diagnostics);

test('every code has a case', () => {
  expect(codes.toSorted()).toEqual(Object.keys(CODES).toSorted());
});

describe.each(codes)('%s', (code) => {
  test('is all that its case reports, in the expected words and place', async () => {
    const { ok, diagnostics } = resultOf(code, 'fail');
    expect(new Set(diagnostics.map((diagnostic) => diagnostic.code))).toEqual(new Set([code]));
    expect(ok).toBe(CODES[code].severity === 'warning');
    await expect(`${printedFor(code)}\n`).toMatchFileSnapshot(join(CASES, code, 'expected.txt'));
  });

  test('is not reported for the near miss', () => {
    expect(resultOf(code, 'pass')).toMatchObject({ ok: true, diagnostics: [] });
  });
});

function sourcesOf(code, side) {
  const folder = join(CASES, code, side);
  const names = readdirSync(folder).filter((name) => name.endsWith('.ts'));
  return new Map(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

function section([code, { summary }]) {
  const fence = (language, text) => `\`\`\`${language}\n${text.trimEnd()}\n\`\`\``;
  const [failing, passing] = [sourcesOf(code, 'fail'), sourcesOf(code, 'pass')];
  const changes = [...passing].flatMap(([name, text]) =>
    structuredPatch(name, name, failing.get(name) ?? '', text, '', '', { context: 0 }).hunks.flatMap(
      ({ lines }) => lines,
    ),
  );
  return [
    `## ${code}`,
    summary,
    ...[...failing].flatMap(([name, text]) => [`In \`${name}\`:`, fence('ts', text)]),
    fence('text', printedFor(code)),
    ...(changes.length > 0 ? ['A change that passes:', fence('diff', changes.join('\n'))] : []),
  ].join('\n\n');
}

test('docs/diagnostics.md shows what the compiler prints', async () => {
  const entries = Object.entries(CODES).filter(([code]) => codes.includes(code));
  const rows = entries.map(
    ([code, { severity, summary }]) => `| [\`${code}\`](#${code}) | ${severity} | ${summary.split(/(?<=\.) /)[0]} |`,
  );
  const page = `# Diagnostics

<!-- Generated from test/compiler/cases by test/compiler/cases.test.ts. -->

\`remand check\` reports every fault in one pass, and leaves out those that only follow from another. An error stops
\`remand compile\` from writing anything; a warning does not. \`remand explain <code>\` prints one section of this page.
Each example is a test case, shown with the compiler's real output.

| Code | Severity | Fault |
|---|---|---|
${rows.join('\n')}

${entries.map(section).join('\n\n')}
`;
  await expect(page).toMatchFileSnapshot('../../docs/diagnostics.md');
});
