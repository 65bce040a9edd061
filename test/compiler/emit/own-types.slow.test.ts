import { expect, test } from 'vitest';
import { createProject, typecheck } from '../../support/cli.js';
import { declarationText } from '../../support/sources.js';
import { COMPILERS, SAME, STRICTEST } from '../../support/types.js';

const FLOW = `import { approval, each, step, wait, workflow } from 'remand';
import { z } from 'zod';
export enum Plan { Free = 'free' }
export const Account = z.object({
  org: z.string().brand<'Org'>(),
  plan: z.enum(Plan),
  refs: z.array(z.templateLiteral(['usr_', z.number()])).readonly(),
  sizes: z.record(z.enum(['s', 'm']), z.number().optional()),
  age: z.coerce.number(),
  length: z.string().transform((text) => text.length),
});
const anyOutput = <Label extends string>(label: Label, output: z.ZodType) => step(label, { output });
const anyForm = (form: z.ZodObject) => approval('helped', { question: '?', final: true, form });
const outputs = { one: z.string(), two: z.number() };
const pair = (['left', 'right'] as const).map((label) => step(label, { output: Account }));
export default workflow('flow', {
  input: Account,
  steps: [
    step('own', { output: Account, suspend: { question: '?', detail: Account, value: Account } }),
    approval('ask', { question: '?', final: true, form: Account }),
    wait('sent', { message: Account }),
    each('refs', { over: 'own.refs', maxItems: 2, steps: [step('inner', { output: Account })] }),
    ...pair,
    anyOutput('wide', z.boolean()),
    anyForm(z.object({ a: z.string() })),
    ...(['one', 'two'] as const).map((label) => step(label, { output: outputs[label] })),
    ...[1].map((index) => step(\`made-\${index}\`, { output: z.number() })),
  ],
  finally: [step('last', { output: Account })],
});
`;

test('a type is the author’s own wherever tsc knows the schema, and is read from the schema elsewhere', async () => {
  const project = createProject();
  project.write('flow.workflow.ts', FLOW);
  const expected = {
    'z.output<typeof Account>':
      'Input OwnOutput OwnShown OwnReply AskForm SentOutput InnerOutput LeftOutput LastOutput',
    'z.input<typeof Account>': 'StartInput OwnResult OwnDetail OwnGiven AskGiven SentGiven InnerResult RightResult',
    "z.output<typeof Account>['refs'][number]": 'RefsItem',
    boolean: 'WideOutput WideResult',
    '{ a: string }': 'HelpedForm',
    string: 'OneOutput',
    number: 'TwoOutput Made1Output',
  };
  const matches = Object.entries(expected).flatMap(([type, names]) =>
    names.split(' ').map((name) => `true satisfies Same<generated.${name}, ${type}>;`),
  );
  project.write(
    'matches.ts',
    `import type { z } from 'zod';
    import type * as generated from './flow.gen.js';
    import type { Account } from './flow.workflow.js';
    ${SAME}\n${matches.join('\n')}`,
  );
  expect(await project.json('compile')).toMatchObject({ code: 0, value: { diagnostics: [] } });
  for (const compiler of COMPILERS) {
    expect(await typecheck(project, compiler, { ...STRICTEST, declaration: true })).toMatchObject({
      code: 0,
      stdout: '',
    });
  }
});

test('2,000 nodes that are written out type-check, and a misspelt label among them does not', async () => {
  const project = createProject();
  const steps = Array.from({ length: 2000 }, (_, n) => `step('n${n}', { needs: ['n${n === 1500 ? 'o' : 0}'] })`);
  project.write('large.workflow.ts', declarationText('large', steps.join(',\n')));
  for (const compiler of COMPILERS) {
    const { stdout } = await typecheck(project, compiler, { skipLibCheck: true, types: [] });
    expect(stdout.match(/^\S.*?TS\d+/gm)).toEqual(['large.workflow.ts(1504,1): error TS2322']);
  }
});
