import { expect, test } from 'vitest';
import { createProject, typecheck } from '../support/cli.js';

/** `All` names each optional field, in the arguments of each function of an object, that refuses `undefined`. */
const PROBE = `import type { Client, WorkflowClient } from 'remand/client';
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
  | All<{ control(options?: { strict?: string; loose?: string | undefined }): void }>;
export const none: never = found;

declare const typed: WorkflowEngine;
typed.answer('id', { by: 'dana', approved: true }, { drive: true, via: 'host' });
typed.resolve('id', 'ship', { by: 'dana', done: false }, { via: 'host' });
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
