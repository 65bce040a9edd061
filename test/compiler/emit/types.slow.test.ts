import { expect, test } from 'vitest';
import { createProject, typecheck } from '../../support/cli.js';
import { declarationText, importError } from '../../support/sources.js';

const SCHEMAS = `import { artifact } from 'remand';
import { z } from 'zod';
const tree = z.object({ name: z.string(), get children() { return z.array(tree); } });
const named = z.object({ a: z.int() }).meta({ id: 'a/b named Result', title: 'Handlers', tsType: 'never' });
export const schemas = {
  text: z.string().describe('ends */ a comment, \`ticks\`, \${dollars}, \\\\ and\\r\\nlines\\u2028'),
  maybe: z.string().optional(),
  nullable: z.enum(['a', "it's", '"']).nullable(),
  literals: z.literal([1, -1.5, true, null, 'a']),
  union: z.discriminatedUnion('kind', [z.object({ kind: z.literal('a'), a: z.number() }), z.object({ kind: z.literal('b') })]),
  unions: z.array(z.union([z.string(), z.number()])),
  both: z.intersection(z.object({ a: z.string() }), z.object({ b: z.number() })),
  tuple: z.tuple([z.string(), z.number()]),
  rest: z.tuple([z.string()], z.boolean()),
  none: z.tuple([]),
  bounded: z.array(z.string()).min(2).max(30),
  record: z.record(z.string(), z.array(z.int())),
  keyed: z.record(z.enum(['a', 'b']), z.number()),
  partial: z.partialRecord(z.enum(['a', 'b']), z.number()),
  loose: z.looseObject({ a: z.string() }),
  empty: z.object({}),
  defaults: z.object({ size: z.number().default(1), note: z.string().optional(), inner: z.object({ on: z.boolean().default(true) }).prefault({}) }),
  defaulted: z.number().default(1),
  keys: z.object({ 'a-b': z.string(), class: z.string(), '1': z.string(), '': z.null(), $ref: z.string(), type: z.string(), title: z.string(), 'a"b\\n': z.string() }),
  tree,
  forest: z.object({ trees: z.array(tree), first: named, second: named.optional() }),
  named,
  json: z.json(),
  unknown: z.unknown(),
  never: z.object({ a: z.never().optional() }),
  piped: z.object({ n: z.string().transform(Number).pipe(z.number()), flag: z.stringbool().default(false) }),
  dated: z.object({ at: z.date().transform(String).pipe(z.string()), big: z.bigint().transform(String).pipe(z.string()).optional() }),
  preprocessed: z.object({ note: z.preprocess(String, z.string()) }),
  hidden: z.string().transform((text): unknown => JSON.parse(text)),
  custom: z.object({ data: z.custom<unknown>() }),
  outside: z.object({ tags: z.array(z.string()).min(1).default([]), cc: z.email().default('') }),
  absent: z.union([z.string(), z.undefined()]),
  file: artifact().describe('A file.'),
};
`;
const NAMES = [...SCHEMAS.matchAll(/^ {2}(\w+)[:,]/gm)].map(([, name]) => name);

const MATCHES = `import type { z } from 'zod';
import type { schemas } from './schemas.js';
import type * as generated from './values.gen.js';
type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
${NAMES.flatMap((name) => {
  const type = `generated.${name[0].toUpperCase()}${name.slice(1)}`;
  return [
    `export const ${name}Read: Same<${type}Output, z.output<typeof schemas.${name}>> = true;`,
    `export const ${name}Returned: Same<${type}Result, z.input<typeof schemas.${name}>> = true;`,
  ];
}).join('\n')}
`;

const FLOW = declarationText(
  'flow',
  `step('constructor', { output: z.string(), description: 'ends */ a comment' }),
  step('a-b', { output: z.enum(['x', 'y']) }),
  step('a_b', { output: z.number(), when: { 'input.size': { gt: 1 } } }),
  step('class', { needs: [], output: z.boolean() }),
  step('v2x', { needs: [], suspend: { question: 'Size?', value: z.number().default(1) } }),
  step('rollout-10', { needs: [], output: z.literal(10) }),
  step('rollout-25', { needs: [], output: z.literal(25), suspend: { question: 'Go?', detail: z.stringbool(), value: z.stringbool() } }),
  check('test', { target: ['a-b', 'class'], maxKickbacks: 1 }),
  approval('approval', { question: 'Fine?', final: true, form: z.object({ limit: z.number().default(1) }) }),
  approval('waived', { question: 'Sure?', final: true, waiveWhen: { 'input.size': 1 } }),
  step('start')`,
  'input: z.object({ size: z.number().default(1) })',
);

const HANDLERS = `import { createEngine } from 'remand/runtime';
import { type Handlers, implement, workflow } from './flow.gen.js';
import type * as named from './flow.gen.js';
export const stable: [named.Rollout10Output, named.Rollout25Output, named.A$b_Output, named.A_b_Output] = [10, 25, 'x', 1];
// @ts-expect-error
export type Unclear = named.ABOutput;
const handlers: Handlers = {
  constructor: ({ input }) => input.size.toFixed(),
  'a-b': async ({ outputs, previous }) => (outputs.constructor.length > 1 ? 'x' : (previous ?? 'y')),
  a_b: () => 1,
  class: () => true,
  v2x: ({ resumed, suspend }) => (resumed?.toFixed() ? undefined : suspend()),
  'rollout-10': () => 10,
  'rollout-25': ({ replies, suspend }) => (replies.some(({ detail, value, by }) => detail === true && value === true && by.trim()) ? 25 : suspend('yes')),
  test: ({ outputs }) => (outputs.class ? { approved: true } : { approved: false, note: 'no', target: 'class' }),
  start: async ({ outputs }) => {
    console.log(outputs.approval.form.limit.toFixed(), outputs.approval.approvals[0]?.by, outputs.waived?.approvals);
  },
};
export default implement(handlers);
export const run = async (): Promise<string | undefined> => (await createEngine({ workflows: [] }).start(workflow, {})).outputs['a-b'];
implement({ ...handlers, v2x: async ({ resumed, suspend }) => void (resumed ?? (await suspend())) });
implement({ ...handlers, 'rollout-25': async ({ resumed, suspend }) => (resumed ? 25 : await suspend('no')) });
const { start: _, ...fewer } = handlers;
${[
  'implement(fewer)',
  "implement({ ...handlers, 'rollout-25': ({ suspend }) => suspend(true) })",
  'implement({ ...handlers, approval: () => {} })',
  "implement({ ...handlers, a_b: () => 'text' })",
  'implement({ ...handlers, start: () => 1 })',
  'implement({ ...handlers, start: async () => 1 })',
  'implement({ ...handlers, class: ({ outputs }) => outputs.a_b === 1 })',
  'implement({ ...handlers, a_b: ({ outputs }) => Number(outputs.class) })',
  'implement({ ...handlers, start: ({ outputs }) => void outputs.a_b.toFixed() })',
  'implement({ ...handlers, start: ({ outputs }) => void outputs.waived.approvals })',
  'implement({ ...handlers, start: ({ outputs }) => void outputs.test })',
  'implement({ ...handlers, start: ({ suspend }) => void suspend })',
  'implement({ ...handlers, test: () => ({ approved: false }) })',
  "implement({ ...handlers, test: () => ({ approved: false, note: 'no', target: 'start' }) })",
  "createEngine({ workflows: [] }).start(workflow, { size: 'big' })",
]
  .map((line) => `// @ts-expect-error\n${line};`)
  .join('\n')}
`;

const LANGUAGE = `import { neverAfter, requireBefore, requireHumanBefore } from 'remand';
import { approval, check, step, workflow } from 'remand';
import { z } from 'zod';
export const made = <Label extends string, Output extends z.ZodType>(label: Label, output: Output) => step(label, { output });
export const gate = <Target extends string>(target: Target) => check('test', { target, maxKickbacks: 1 });
workflow('a', { steps: [step('a'), gate('a'), approval('b', { question: '?', about: ['input', 'a'], needs: [], final: true })] });
workflow('a', { steps: [...['a', 'b'].map((name) => step(\`do-\${name}\`)), step('c', { needs: ['do-a'] })] });
workflow('a', { steps: [step('a'), approval('b', { question: '?', about: 'input', target: 'a' })] });
workflow('a', { steps: [approval('b', { question: '?', about: 'input', final: true }), approval('c', { question: '?', about: ['input'], final: true })] });
workflow('a', { steps: [step('a', { timeout: '3 days' }), step('b', { timeout: '1.5h' }), step('c', { timeout: '5min' })] });
requireHumanBefore({ irreversible: true }, { quorum: 2, among: ['@finance'], excludeStarter: true });
requireBefore({ tag: 'scan', every: true }, { irreversible: true });
// @ts-expect-error
neverAfter({ tag: 'scan', every: true }, 'a');
// @ts-expect-error
requireHumanBefore('a', { gate: { irreversible: true } });
// @ts-expect-error
requireBefore('a', 'b', { quorum: 2 });
const computed: string[] = ['a'];
workflow('a', { steps: [step('a'), step('b', { needs: computed }), check('c', { target: String('a') }), approval('d', { question: '?', about: computed })] });
workflow('a', { steps: [step('do-a'), step('b', { needs: computed.map((name) => \`do-\${name}\` as const) })] });
const reviewed = <Label extends string>(label: Label) => [step(label), check(\`\${label}-ok\`, { target: label })];
workflow('a', { steps: [...reviewed('a'), step('b', { needs: ['a-ok'] })] });
${[
  "step('b', { needs: ['aa'] })",
  "check('b', { target: 'aa' })",
  "check('b', { target: ['a', 'aa'] })",
  "gate('aa')",
  "step('b', { needs: ['toString'] })",
  "step('b', { needs: computed }), step('c', { needs: ['aa'] })",
  "approval('b', { question: '?', about: computed, target: 'aa' })",
  "approval('b', { question: '?', needs: ['input'] })",
  "approval('b', { question: '?', about: 'aa' })",
  "approval('b', { question: '?', distinctFrom: ['aa'] })",
  "approval('b', { final: true })",
  "approval('b', { question: '?', when: {} })",
  "approval('b', { question: '?', form: z.string() })",
  "step('b', { timeout: '30' })",
  "step('b', { timeout: '1M' })",
]
  .map((node) => `// @ts-expect-error\nworkflow('a', { steps: [step('a'), ${node}] });`)
  .join('\n')}
`;

test('the types of the language and of generated modules accept what is right and refuse what is not', async () => {
  const project = createProject();
  project.write('schemas.ts', SCHEMAS);
  const steps = 'Object.entries(schemas).map(([label, output]) => step(label, { output }))';
  project.write(
    'values.workflow.ts',
    `import { schemas } from './schemas.js';\n${declarationText('values', `...${steps}`)}`,
  );
  project.write('matches.ts', MATCHES);
  project.write('flow.workflow.ts', FLOW);
  project.write('flow.handlers.ts', HANDLERS);
  project.write('language.ts', LANGUAGE);
  expect(await project.json('compile')).toMatchObject({ code: 0, value: { diagnostics: [] } });
  const options = {
    skipLibCheck: true,
    erasableSyntaxOnly: true,
    verbatimModuleSyntax: true,
    declaration: true,
    types: ['node'],
  };
  for (const compiler of ['typescript', 'typescript-5.9']) {
    expect(await typecheck(project, compiler, options)).toMatchObject({ code: 0, stdout: '' });
  }
  expect(await importError(project, 'values.gen.ts')).toBe('');
});

test('generated text grows in step with the workflow, also past the point where types widen', async () => {
  const project = createProject();
  const ladder = (length) =>
    `...Array.from({ length: ${length} }, (_, n) => step('n' + (n + 1000), { output: z.string(), needs: [n - 2, n - 3].filter((m) => m >= 0).map((m) => 'n' + (m + 1000)) }))`;
  project.write('small.workflow.ts', declarationText('small', ladder(300)));
  project.write('large.workflow.ts', declarationText('large', ladder(1200)));
  project.write(
    'use.ts',
    `import type { N1900Context, N2199Context } from './large.gen.js';
    export const near = ({ outputs }: N1900Context): string => outputs.n1000 + outputs.n1898;
    export const far = ({ outputs }: N2199Context): string => outputs.n1000;
    // @ts-expect-error
    export const beside = ({ outputs }: N1900Context): string => outputs.n1899;`,
  );
  expect((await project.remand('compile')).code).toBe(0);
  expect(project.read('large.gen.ts').length).toBeLessThan(4 * project.read('small.gen.ts').length);
  expect(await typecheck(project, 'typescript', { skipLibCheck: true })).toMatchObject({ code: 0, stdout: '' });
});
