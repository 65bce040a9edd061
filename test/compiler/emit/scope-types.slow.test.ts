import { expect, test } from 'vitest';
import { createProject, typecheck } from '../../support/cli.js';

const FLOW = `import { approval, check, each, step, tool, wait, workflow } from 'remand';
import { z } from 'zod';
export default workflow('flow', {
  input: z.object({ tags: z.array(z.string()).min(1) }),
  steps: [
    step('plan', { output: z.object({ files: z.array(z.object({ path: z.string(), size: z.number().default(0) })) }), undo: true }),
    step('beside', { needs: [], output: z.number() }),
    each('files', { needs: ['plan'], over: 'plan.files', key: 'path', maxItems: 9, steps: [
      step('fix', { output: z.string(), undo: true }),
      step('shrink', { needs: [], output: z.number(), when: { 'input.tags.0': 'small' } }),
      check('lint', { needs: ['fix'], target: 'fix', maxKickbacks: 2, onExhausted: 'decline' }),
    ] }),
    check('test', { target: ['plan', 'fix'], maxKickbacks: 1 }),
    each('tagged', { over: 'input.tags', maxItems: 9, steps: [step('tag', { output: z.boolean() })] }),
    each('matrix', { over: [{ os: 'linux', node: 20 }, { os: 'mac' }], key: 'os', steps: [step('build')] }),
    each('checked', { over: 'files', key: 'key', maxItems: 9, steps: [wait('rest', { for: '1s' })] }),
    wait('pause', { for: '1s' }),
    wait('paid', { message: z.object({ amount: z.number().default(1) }) }),
    step('ship'),
    step('agent', { output: z.string(), tools: [
      tool('refund', { input: z.object({ order: z.string().brand<'Order'>(), amount: z.number().default(1) }), maxCalls: 3, steps: [
        approval('allow', { question: 'Refund?', final: 'decline', form: z.object({ cap: z.number() }) }),
        step('pay', { irreversible: true, output: z.object({ receipt: z.string() }) }),
      ] }),
      tool('look-up', { maxCalls: 3, steps: [step('read', { output: z.number() })] }),
    ] }),
  ],
  finally: [step('tidy', { output: z.number() }), step('apologise', { on: ['declined', 'cancelled'] })],
});
`;

const refused = (...lines) => lines.map((line) => `// @ts-expect-error\n${line};`).join('\n');

const HANDLERS = `import { type Handlers, implement, type Outputs } from './flow.gen.js';
const skipped: Outputs['checked'] = undefined;
const handlers: Handlers = {
  plan: { run: () => ({ files: [{ path: 'a' }] }), undo: ({ output, reason, runKey }) => [output?.files[0]?.size.toFixed(), reason.length, runKey.length] },
  beside: () => 1,
  fix: { run: ({ item, key, outputs }) => item.path + item.size.toFixed() + key + outputs.plan.files.length, undo: async ({ item, output }) => output?.concat(item.path) },
  shrink: ({ item }) => item.size,
  lint: ({ outputs }) => (outputs.fix.length > 0 ? { approved: true } : { approved: false, note: 'empty' }),
  test: ({ outputs }) => {
    const keys = outputs.files?.flatMap((file) => (file.status === 'passed' && file.outputs.fix === file.item.path ? file.key : []));
    return keys ? { approved: false, note: 'same', target: 'fix', items: keys } : { approved: false, note: 'none', target: 'plan' };
  },
  tag: ({ item, outputs }) => item.length > (outputs.files?.length ?? outputs.beside),
  build: ({ item, outputs }) => console.log(item.os satisfies 'linux' | 'mac', item.node satisfies 20 | undefined, outputs.tagged.length),
  ship: ({ outputs }) => console.log(outputs.paid.amount.toFixed(), outputs.matrix.map((one) => one.status === 'declined' && one.note)),
  pay: ({ item, outputs }) => ({ receipt: item.order + Math.min(item.amount, outputs.allow.form.cap, outputs.paid.amount) }),
  read: () => 1,
  agent: async ({ tools, calls, once, emit }) => {
    const order = await once('turn-1', async () => 'o1');
    emit(calls.map((call) => (call.tool === 'refund' && call.status === 'passed' ? call.outputs.pay.receipt + call.input.amount.toFixed() : call.key)));
    const [found, result] = await Promise.all([tools['look-up'](1, undefined), tools.refund('a', { order })]);
    return result.status === 'passed' ? result.outputs.pay.receipt : result.note + found.status;
  },
  tidy: ({ outputs, outcome }) => outputs.paid?.amount ?? outcome.failures.length,
  apologise: ({ outputs, outcome }) => console.log(outputs.tidy?.toFixed(), outcome.status satisfies 'declined' | 'cancelled'),
};
export default implement(handlers);
${refused(
  ...[
    'plan: () => ({ files: [] })',
    'plan: { run: () => ({ files: [] }) }',
    'plan: { ...handlers.plan, undo: ({ output }) => output.files }',
    'beside: { run: () => 1, undo: () => {} }',
    'beside: ({ item }) => 1',
    'shrink: ({ item }) => item.sise',
    'shrink: ({ outputs }) => outputs.fix.length',
    'shrink: ({ outputs }) => outputs.beside',
    'shrink: ({ outputs }) => outputs.files?.length ?? 0',
    "lint: () => ({ approved: false, note: 'no', items: ['a'] })",
    "test: () => ({ approved: false, note: 'no', target: 'plan', items: ['a'] })",
    "test: () => ({ approved: false, note: 'no', target: 'shrink' })",
    'tag: ({ outputs }) => !outputs.fix',
    'ship: ({ outputs }) => void outputs.files.length',
    'ship: ({ outputs }) => void outputs.tagged.map((one) => one.outputs.tag)',
    "ship: ({ outputs }) => void outputs.files?.map((one) => one.status === 'passed' && one.outputs.shrink.toFixed())",
    'ship: ({ outputs }) => void outputs.pause',
    'ship: ({ outcome }) => {}',
    'tidy: ({ outputs }) => outputs.paid.amount',
    'files: () => {}',
    "agent: async ({ tools }) => (await tools.refnd('a', { order: 'o1' })).status",
    "agent: async ({ tools }) => (await tools.refund('a', { ordr: 'o1' })).status",
    "agent: async ({ tools }) => (await tools.refund('a', { order: 'o1' })).outputs.pay.receipt",
    "agent: ({ once }) => once('turn-1', () => 1)",
    'agent: ({ outputs }) => outputs.pay.receipt',
    "agent: ({ calls }) => String(calls[0]?.tool === 'refnd')",
    'read: ({ outputs }) => outputs.agent.length',
    'read: ({ outputs }) => outputs.allow.form.cap',
    'ship: ({ tools }) => {}',
  ].map((handler) => `implement({ ...handlers, ${handler} })`),
  "export type Inner = Outputs['fix']",
)}
`;

const LANGUAGE = `import { check, each, step, tool, wait, workflow } from 'remand';
import { z } from 'zod';
const named = <Label extends string>(label: Label) => workflow('a', { steps: [step(label), step('b')] });
named('a');
${refused(
  "each('a', { over: 'input.list', steps: [step('b')] })",
  "wait('a', { for: '1s', message: z.string() })",
  "wait('a', { for: '1s', key: 'input.id' })",
  "wait('a', {})",
  "tool('a', { steps: [step('b')] })",
  "workflow('a', { steps: [each('all', { over: [1], steps: [step('fix'), check('lint', { target: 'fiks' })] })] })",
  "workflow('a', { steps: [step('a', { tools: [tool('t', { maxCalls: 1, steps: [step('b', { needs: ['c'] })] })] })] })",
  "workflow('a', { steps: [check('lint', { target: 'last' })], finally: [step('last')] })",
)}
`;

test('handlers are typed in scopes, with tools, after waits, with undo and in finally', async () => {
  const project = createProject();
  project.write('flow.workflow.ts', FLOW);
  project.write('flow.handlers.ts', HANDLERS);
  project.write('language.ts', LANGUAGE);
  expect(await project.json('compile')).toMatchObject({ code: 0, value: { diagnostics: [] } });
  const options = { skipLibCheck: true, exactOptionalPropertyTypes: true, types: ['node'] };
  for (const compiler of ['typescript', 'typescript-5.9']) {
    expect(await typecheck(project, compiler, options)).toMatchObject({ code: 0, stdout: '' });
  }
});
