import { expect, test } from 'vitest';
import { createProject, launch, typecheck } from '../support/cli.js';

const ORDER = `import { approval, atMost, check, each, step, wait, workflow } from 'remand';
import { z } from 'zod';
export default workflow('order', {
  input: z.object({ amount: z.number().default(5), lines: z.array(z.string()).min(1) }),
  steps: [
    step('quote', { output: z.number(), suspend: { question: 'Discount?', detail: z.object({ list: z.number() }), value: z.number() } }),
    step('extra', { output: z.string(), when: { 'input.amount': { gt: 100 } } }),
    approval('manager', { question: 'Sell?', target: 'quote', maxKickbacks: 1, onExhausted: 'ask', form: z.object({ limit: z.number(), memo: z.string().default('') }), waiveWhen: { 'input.amount': 0 } }),
    each('lines', { over: 'input.lines', maxItems: 5, steps: [
      step('pick', { output: z.string() }),
      approval('line-ok', { question: 'Right?', final: true, form: z.object({ count: z.number() }), prefill: { count: 'input.amount' } }),
    ] }),
    approval('packer', { question: 'Pack?', about: ['lines', 'extra'], target: 'pick', maxKickbacks: 1 }),
    wait('paid', { message: z.object({ cents: z.int() }) }),
    step('ship', { irreversible: true, output: z.object({ tracking: z.string() }) }),
  ],
  rules: [atMost('ship', 0, { mode: 'suspend' })],
});
`;

const OTHER = `import { approval, workflow } from 'remand';
export default workflow('other', { steps: [approval('manager', { question: 'Go?', final: true })] });
`;

const refused = (...lines) => lines.map((line) => `// @ts-expect-error\n${line};`).join('\n');

const MAIN = `import { createEngine, type RequestOf } from 'remand/runtime';
import { type Contract, implement } from './order.gen.js';
import { workflow as other } from './other.gen.js';

const engine = createEngine({ db: 'runs.db', workflows: [] });
const orders = engine.of(implement({
  quote: ({ resumed, suspend }) => resumed ?? suspend({ list: 100 }),
  extra: () => 'gift',
  pick: ({ item }) => item.toUpperCase(),
  ship: () => { throw new Error('no reply'); },
}));
const by = 'dana';

function answer(request: RequestOf<Contract>) {
  switch (request.label) {
    case 'quote':
      return orders.answer(request.id, { by, value: request.subject.list / 2 });
    case 'manager': {
      if (request.kind === 'budget') return orders.answer(request.id, { by, approved: true });
      const { quote, extra, input } = request.subject;
      console.log(quote satisfies number | undefined, extra?.length, input.amount.toFixed(), request.targets satisfies 'quote'[]);
      return orders.answer(request.id, { by, approved: true, form: { limit: 7 } });
    }
    case 'line-ok':
      console.log(request.subject.item.length, request.subject.pick.length, request.subject.input.amount);
      return orders.answer(request.id, { by, approved: true });
    case 'packer':
      console.log(request.subject.lines.map((line) => line.status === 'passed' && line.outputs.pick).join());
      return orders.answer(request.id, request.round > 1 ? { by, approved: true } : { by, approved: false, note: 'again', target: 'pick', items: ['ab'] });
    case 'ship':
      console.log(request.kind satisfies 'hold', request.subject.paid.cents);
      return orders.answer(request.id, { by, approved: true });
  }
}

const foreign = await engine.of(other).start({}, { id: 'foreign' });
let run = await orders.start({ lines: ['ab'] });
await orders.send(run.id, 'paid', { cents: 250 });
for (; run.requests[0]; run = await orders.resume(run.id)) await answer(run.requests[0]);
await orders.resolve(run.id, 'ship', { by, done: true, output: { tracking: 'T1' } });
run = await orders.resume(run.id);
console.log(run.status, run.input.amount.toFixed(), run.outputs.manager?.form.limit, run.outputs.ship?.tracking);
console.log((await orders.runs()).length, (await orders.requests()).length);
const foreignId: string = foreign.requests[0]?.id ?? '';
for (const call of [orders.cancel(foreign.id), orders.get(foreign.id), orders.answer(foreignId, { by, approved: true })].map((one) => one.catch(({ code }) => code)))
  console.log(await call);
console.log((await engine.get(foreign.id)).requests.length);
await engine.close();

export function mistakes(manager: RequestOf<Contract, 'manager'> & { kind: 'approval' }, any: RequestOf<Contract>, id: string, approved: boolean) {
  orders.answer(id, { by, approved: true, form: { limit: 1 } });
  if (any.label === 'packer') orders.answer(any.id, { by, approved, note: 'either' });
  orders.answer(any.id, { by, approved: false, note: 'no' });
${refused(
  "orders.start({ line: ['a'] })",
  'orders.answer(manager.id, { by, approved: true, form: { limt: 1 } })',
  "orders.answer(manager.id, { by, approved: true, form: { limit: 1, mmo: '' } })",
  "orders.answer(id, { by, approved: true, form: { limit: 1, mmo: '' } })",
  'orders.answer(manager.id, { by, approved: true })',
  'orders.answer(manager.id, { approved: true, form: { limit: 1 } })',
  'orders.answer(manager.id, { by, approved: false })',
  'orders.answer(manager.id, { by, value: 1 })',
  "orders.answer(manager.id, { by, approved: false, note: 'no', target: 'qoute' })",
  "orders.answer(manager.id, { by, approved: false, note: 'no', target: 'pick' })",
  "orders.answer(id, { by, approved: false, note: 'no', target: 'qoute' })",
  "orders.answer(manager.id, { by, approved: false, note: 'no', items: ['ab'] })",
  "any.label === 'manger'",
  'manager.subject.input.lines',
  'manager.subject.extra.length',
  "orders.send(id, 'payed', { cents: 1 })",
  "orders.send(id, 'paid', { cent: 1 })",
  "orders.resolve(id, 'quote', { by, done: false })",
  "orders.resolve(id, 'ship', { by, done: true })",
  'run.outputs.shipp',
)}
}
`;

const BROWSER = `import { createClient } from 'remand/client';
import type { Contract } from './order.gen.js';

const orders = createClient({ url: '/approvals' }).of<Contract>('order');
const { id, input } = await orders.start({ lines: ['ab'] });
input.amount.toFixed();
await orders.send(id, 'paid', { cents: 250 });
await orders.resolve(id, 'ship', { done: true, output: { tracking: 'T1' } });
const run = await orders.get(id);
if (!run.withheld) run.outputs.ship?.tracking.length;
for (const request of (await orders.requests()).requests) {
  ${refused("request.label === 'quote' && request.subject.list")}
  if (request.withheld || request.label !== 'manager' || request.kind !== 'approval') continue;
  await orders.answer(request.id, { approved: true, form: { limit: request.subject.input.amount } });
  ${refused(
    'orders.answer(request.id, { approved: true, form: { limt: 1 } })',
    "orders.answer(request.id, { approved: false, note: 'no', target: 'qoute' })",
    "orders.answer(request.id, { by: 'dana', approved: true, form: { limit: 1 } })",
  )}
}
${refused(
  "orders.start({ line: ['a'] })",
  "orders.send(id, 'payed', { cents: 1 })",
  "orders.resolve(id, 'ship', { done: true })",
  'run.input.amount',
)}
`;

test('engine.of and the client give the calls of one workflow, with its types', async () => {
  const project = createProject();
  project.link('tsx');
  project.write('order.workflow.ts', ORDER);
  project.write('other.workflow.ts', OTHER);
  project.write('main.ts', MAIN);
  project.write('browser.ts', BROWSER);
  expect(await project.json('compile')).toMatchObject({ code: 0, value: { diagnostics: [] } });
  for (const [compiler, exactOptionalPropertyTypes] of [
    ['typescript', true],
    ['typescript-5.9', false],
  ]) {
    const options = { skipLibCheck: true, types: ['node'], exactOptionalPropertyTypes };
    expect(await typecheck(project, compiler, options)).toMatchObject({ code: 0, stdout: '' });
  }
  const { stdout, stderr } = await launch(process.execPath, ['--import', 'tsx', 'main.ts'], project.root).ended;
  expect((stdout + stderr).trimEnd().split('\n')).toEqual([
    "50 undefined 5 [ 'quote' ]",
    ...['2 2 5', 'AB', '2 2 5', 'AB'],
    'hold 250',
    'passed 5 7 T1',
    '1 0',
    ...['run-unknown', 'run-unknown', 'request-unknown', '1'],
  ]);
});
