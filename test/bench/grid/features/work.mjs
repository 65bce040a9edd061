// Features in which one call sets off much work.
import assert from 'node:assert/strict';
import {
  answerAndFinish,
  countEvents,
  eachOrder,
  endedRun,
  LIST_ORDERS,
  startAndFinish,
  startPaused,
} from './scenarios.mjs';

/** Four lanes, in which a step reads two of the row before it. */
const lattice = (size, bytes) => ({
  options: `steps: [
    ...range(${size}, (n) => step('s' + n, { output: z.string(), needs: n < 4 ? [] : ['s' + (n - 4), 's' + ((n - 4) ^ 1)] })),
    step('last'),
  ]`,
  handlers: `...named('s', ${size}, (n) => ({ outputs }) =>
    randomBytes(${bytes}).toString('base64').slice(0, n < 4 ? ${bytes} : outputs['s' + ((n - 4) ^ 1)].length)),
    last() {}`,
});

const steps = (bytes, sizes) => ({
  ...sizes,
  counts: 'steps',
  workflow: (size) => lattice(size, bytes),
  act: startAndFinish,
  async verify(engine, { id, size }) {
    const { outputs } = await endedRun(engine, id);
    assert.equal(Object.values(outputs).filter((output) => output?.length === bytes).length, size);
  },
});

export const WORK = {
  'steps-10B': steps(10, { size: 900, sizeOnTemporal: 40 }),
  // A run on Temporal holds 20 MiB.
  'steps-1MB': steps(1_000_000, { size: 10, sizeOnTemporal: 1, least: 0 }),

  kickbacks: {
    counts: 'kickbacks',
    size: 300,
    sizeOnTemporal: 5,
    // A person's no, then one from a check for each further round. The draft reads its findings.
    workflow: () => ({
      options: `steps: [
        step('draft', { output: z.object({ round: z.int(), notes: z.array(z.string()) }) }),
        approval('review', { question: 'Go on?', waiveWhen: { 'draft.round': { gt: 1 } }, target: 'draft', maxKickbacks: 1 }),
        step('render', { output: z.int() }),
        check('lint', { target: ['render', 'draft'], maxKickbacks: 10_000 }),
      ]`,
      handlers: `draft: ({ round, findings }) => ({ round, notes: findings.map(({ note }) => note) }),
        render: ({ outputs }) => outputs.draft.round,
        lint: ({ input, outputs }) =>
          outputs.render > input.size ? { approved: true } : { approved: false, target: 'draft', note: 'Not in round ' + outputs.render }`,
    }),
    prepare: startPaused,
    act: answerAndFinish({ approved: false, note: 'Again' }),
    verify: async (engine, { id, size }) => assert.equal((await endedRun(engine, id)).outputs.render, size + 1),
  },

  rules: {
    counts: 'guarded steps',
    size: 100,
    // Every step has a conditional rule of its own, and three more guard them all. It breaks the last, which only warns.
    workflow: (size) => ({
      options: `steps: [
        approval('allow', { question: 'Pay these?', final: true }),
        ...range(${size}, (n) => step('pay' + n, { tags: ['payment'], needs: [n < 5 ? 'allow' : 'pay' + (n - 5)] })),
        step('close', { tags: ['closing'] }),
      ],
      rules: [
        ...range(${size}, (n) => requireHumanBefore('pay' + n, { when: { 'input.size': { gt: n } } })),
        requireBefore({ tag: 'payment', every: true }, 'close'),
        neverAfter('close', { tag: 'payment' }),
        atMost({ tag: 'payment' }, 10_000),
        requireBefore('close', { tag: 'payment' }, { mode: 'warn' }),
      ]`,
      handlers: `...named('pay', ${size}, () => () => {}), close() {}`,
    }),
    prepare: startPaused,
    act: answerAndFinish({ approved: true }),
    async verify(engine, { id, size }) {
      await endedRun(engine, id);
      assert.equal(await countEvents(engine, id, 'rule-violated'), size);
    },
  },

  each: {
    counts: 'items',
    size: 300,
    // Sixteen at a time, and every third is sent back once.
    workflow: () => ({
      options: `steps: [
        ${eachOrder(
          `step('price', { output: z.int() }), check('sane', { target: 'price', maxKickbacks: 1 })`,
          'concurrency: 16,',
        )},
        step('sum', { output: z.int() }),
      ]`,
      handlers: `${LIST_ORDERS},
        price: ({ round }) => round,
        sane: ({ item, outputs }) => (item.total % 3 > 0 || outputs.price > 1 ? { approved: true } : { approved: false, note: 'Again' }),
        sum: ({ outputs }) => outputs.orders.reduce((sum, order) => sum + order.outputs.price, 0)`,
    }),
    act: startAndFinish,
    verify: async (engine, { id, size }) =>
      assert.equal((await endedRun(engine, id)).outputs.sum, size + Math.ceil(size / 3)),
  },

  tools: {
    counts: 'calls',
    size: 200,
    // Each turn calls two tools, five times at once. One has a waived approval and an irreversible step.
    workflow: () => ({
      options: `steps: [step('agent', { output: z.int(), tools: [
        tool('search', { input: z.int(), maxCalls: 10_000, steps: [step('find', { output: z.string() })] }),
        tool('refund', { input: z.object({ amount: z.int() }), maxCalls: 10_000, steps: [
          approval('allow', { question: 'Refund this?', waiveWhen: { 'item.amount': { lte: 100 } }, final: 'decline' }),
          step('pay', { irreversible: true }),
        ] }),
      ] })]`,
      handlers: `async agent({ input, once, tools }) {
          let passed = 0;
          for (let first = 0; first < input.size; first += 5) {
            const keys = await once(first, () => range(Math.min(5, input.size - first), (n) => first + n));
            const calls = keys.map((key) => (key % 5 === 4 ? tools.refund(key, { amount: 5 }) : tools.search(key, key)));
            passed += (await Promise.all(calls)).filter(({ status }) => status === 'passed').length;
          }
          return passed;
        },
        find: ({ item }) => 'result ' + item,
        pay() {}`,
    }),
    act: startAndFinish,
    verify: async (engine, { id, size }) => assert.equal((await endedRun(engine, id)).outputs.agent, size),
  },

  undo: {
    counts: 'undos',
    size: 200,
    // A binary tree of steps, which one no undoes from its leaves to its root.
    workflow: (size) => ({
      options: `steps: [
        ...range(${size}, (n) => step('hold' + n, { undo: true, needs: n === 0 ? [] : ['hold' + ((n - 1) >> 1)] })),
        approval('confirm', { question: 'Keep these?', final: 'decline' }),
      ],
      finally: [step('apologise')]`,
      handlers: `...named('hold', ${size}, () => ({ run() {}, undo() {} })), apologise() {}`,
    }),
    prepare: startPaused,
    act: answerAndFinish({ approved: false, note: 'Called off' }),
    async verify(engine, { id, size }) {
      await endedRun(engine, id, 'declined');
      assert.equal(await countEvents(engine, id, 'undo-passed'), size);
    },
  },
};
