import { expect, test } from 'vitest';
import { renderDiagnostics } from '../../../compiler/diagnostics/formats/text.js';
import { createProject } from '../../support/cli.js';

const IMPORTS =
  "import * as remand from 'remand'; import { check, each, step, wait, workflow } from 'remand'; import { z } from 'zod';";
const flow = (steps, before = '') =>
  `${IMPORTS}\n${before}\nexport default workflow('NAME', {\n  steps: [step('work'), ${steps}],\n});\n`;
const typo = "check('test', { description: 'é日本😀', target: «'wrok'», maxKickbacks: 1 })";

/** The span that each must get is marked with « and ». */
const SOURCES = {
  plain: flow(typo),
  crlf: flow(typo).replaceAll('\n', '\r\n'),
  cr: flow(typo).replaceAll('\n', '\r'),
  tabs: flow(typo).replaceAll('  ', '\t\t'),
  bom: `\ufeff${flow(typo)}`,
  oneLine: `\ufeff${flow(`step('é日本😀'.slice(0,0)+'a'),${typo}`).replaceAll('\n', '')}`,
  separator: flow(typo, '/* \u2028 */'),
  namespace: flow(`remand\n.${typo}`),
  generic: flow(typo.replace('check', 'check<string, string>')),
  list: flow("check('test', { target: ['work', «'wrok'»] as const, maxKickbacks: 1 })"),
  key: flow("step('a', { «'colour'»: 'red' })"),
  nested: flow("step('a', { suspend: { question: 'Why?', value: z.string(), approvers: ['dana', «''»] } })"),
  operator: flow("step('a', { when: [{ 'input.a': { gt: «'1'» } }] })"),
  constant: flow("check('test', { ...shared })", "const shared = { target: «'wrok'», maxKickbacks: 1 };"),
  schema: flow("step('a', { output })", 'const output = z.object({ at: z.array(«z.date()») }).strict();'),
  member: flow("each('all', { over: [1], steps: [step('a'), step('b', { needs: ['a', «'work'»] })] })"),
  entry: flow("each('all', { over: [1], steps: [step('a'), «'b'»] })"),
  inner: flow("each('all', { over: [1], steps: [each(«'inner'», { over: [2], steps: [step('a')] })] })"),
  item: flow("each('all', { over: [{ id: 1 }, «{ id: '1' }», { id: 2 }], key: 'id', steps: [step('a')] })"),
  kinds: flow("wait('a', { for: '1s', «message»: z.string() })"),
  loop: flow("...['a b'].map((name) => step(«name»))"),
  helper: flow("gate('wrok')", "const gate = (to) => check('test', { target: «to», maxKickbacks: 1 });"),
};

test.each(['module', 'commonjs'])('the span is on the offending value in a %s project', async (type) => {
  const project = createProject();
  project.write('package.json', JSON.stringify({ type }));
  const expected = {};
  for (const [name, source] of Object.entries(SOURCES)) {
    const file = `my flows (é)/${name}.workflow.ts`;
    const marked = source.replace('NAME', name);
    project.write(file, marked.replace(/[«»]/g, ''));
    const lines = marked
      .replace('\ufeff', '')
      .split('«')[0]
      .split(/\r\n|[\r\n\u2028]/);
    const column = lines.at(-1).length + 1;
    expected[file] = [[lines.length, column, column + /«(.*)»/.exec(marked)[1].length]];
  }
  const { diagnostics } = (await project.json('check')).value;
  const spansIn = (file) =>
    diagnostics.filter((each) => each.file === file).map(({ line, column, endColumn }) => [line, column, endColumn]);
  expect(Object.fromEntries(Object.keys(expected).map((file) => [file, spansIn(file)]))).toEqual(expected);
});

test('a node from another file also shows the call that made it', async () => {
  const project = createProject();
  project.write('gates.ts', `${IMPORTS}\nexport const gate = (target) => check('test', { target, maxKickbacks: 1 });`);
  project.write('a.workflow.ts', flow("gate('wrok')", "import { gate } from './gates.js';"));
  expect((await project.json('check')).value.diagnostics).toMatchObject([
    {
      file: 'gates.ts',
      line: 2,
      column: 49,
      workflow: 'NAME',
      related: [{ file: 'a.workflow.ts', line: 4, column: 25, endColumn: 37 }],
    },
  ]);
});

test('a frame lines up under tabs and wide characters, and sends no control to the terminal', () => {
  const excerpt = "\t日本('\u001b[2J', value)";
  const column = excerpt.indexOf('value') + 1;
  const span = { file: 'a.ts', line: 1, column, endLine: 1, endColumn: column + 5, excerpt };
  const text = renderDiagnostics([
    { ...span, severity: 'error', code: 'label-invalid', message: 'a\nb', help: 'c', witness: [], related: [] },
  ]);
  expect(text.split('\n')).toEqual([
    'error[label-invalid]: a\\nb',
    `  ┌─ a.ts:1:${column}`,
    "1 │     日本('\\u001b[2J', value)",
    '  │                       ^^^^^',
    '  = help: c',
  ]);
});
