import { expect, test } from 'vitest';
import { createProject, typecheck } from '../support/cli.js';
import { SAME } from '../support/types.js';

/** `All` names each optional field, in the arguments of each function of an object, that refuses `undefined`. */
const PROBE = `import type { Client, WorkflowClient } from 'remand/client';
import { approval, each, step, wait, workflow } from 'remand';
import { z } from 'zod';
import type { Engine, StepErrorOptions, WorkflowEngine } from 'remand/runtime';

type Refusing<Given> = Given extends readonly unknown[] ? never : Given extends object
  ? { [Key in keyof Given]-?: {} extends Pick<Given, Key> ? (Record<Key, undefined> extends Pick<Given, Key> ? never : Key) : never }[keyof Given]
  : never;
type NeverWritten = 'handlers' | 'undos' | 'types' | 'needsServices' | 'configDigests' | 'module';
type InCall<Call> = Call extends (...given: infer Given) => unknown ? Exclude<Refusing<Given[number]>, NeverWritten> : never;
type All<Calls> = { [Name in keyof Calls & string]: \`\${Name}.\${InCall<Calls[Name]> & string}\` }[keyof Calls & string];

declare const found:
  | All<Engine> | All<WorkflowEngine> | All<Client> | All<WorkflowClient> | Refusing<StepErrorOptions>
  ${['runtime', 'inbox', 'client', 'postgres', 'temporal', 'testing', 'compiler', 'plugin']
    .map((entry) => `| All<typeof import('remand/${entry}')>`)
    .join(' ')}
  | All<typeof import('remand')>
  | All<{ control(options?: { strict?: string; loose?: string | undefined }): void }>;
export const none: never = found;

declare const typed: WorkflowEngine;
typed.answer('id', { by: 'dana', approved: true }, { drive: true, via: 'host' });
typed.resolve('id', 'ship', { by: 'dana', done: false }, { via: 'host' });

const unset = undefined;
declare const noNodes: [] | undefined;
const declared = workflow('sparse', {
  input: unset,
  finally: noNodes,
  steps: [
    step('draft', { output: z.string(), needs: unset, tools: noNodes, suspend: unset }),
    step('ask', { output: unset, suspend: { question: 'Which?', value: z.int(), detail: unset, remind: unset } }),
    approval('ok', { question: 'Go on?', target: 'draft', about: unset, form: unset, distinctFrom: unset }),
    each('all', { over: ['a'], maxItems: unset, steps: [wait('soak', { for: '1h', message: unset, key: unset })] }),
  ],
});
${SAME}
export const keys: Same<NonNullable<typeof declared.types>['schemas'][0], 'input' | 'draft.output' | 'ask.value'> = true;
// @ts-expect-error: a label is still checked beside an option that is undefined.
workflow('misspelt', { steps: [step('one'), approval('ok', { question: 'Go on?', target: 'eno', needs: unset })] });
`;

test('every optional option takes undefined under exactOptionalPropertyTypes', async () => {
  const project = createProject();
  project.write('probe.ts', PROBE);
  const options = { exactOptionalPropertyTypes: true, noErrorTruncation: true, skipLibCheck: true, types: ['node'] };
  const { stdout } = await typecheck(project, 'typescript', options);
  expect(stdout.replace(/^\S+ /, '')).toBe(
    `error TS2322: Type '"control.strict"' is not assignable to type 'never'.\n`,
  );
});
