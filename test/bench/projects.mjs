// The Remand projects that are measured, written out and compiled as a user's would be.
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { node } from './measure.mjs';

export const CHECKOUT = join(import.meta.dirname, '../..');
export const CLI = join(CHECKOUT, 'dist/cli/main.js');

const HEADER =
  "import { approval, check, each, step, tool, wait, workflow } from 'remand';\nimport { z } from 'zod';\n";

export function writeProject(folder, files) {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(CHECKOUT, join(folder, 'node_modules/remand'));
  for (const name of ['ai', 'zod', 'tsx'])
    symlinkSync(join(CHECKOUT, 'node_modules', name), join(folder, 'node_modules', name));
  for (const [name, text] of Object.entries({ 'package.json': '{ "type": "module" }', ...files })) {
    writeFileSync(join(folder, name), text);
  }
  node([CLI, 'compile'], folder);
  return folder;
}

export function git(cwd, ...words) {
  const author = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com'];
  execFileSync('git', [...author, ...words], { cwd, stdio: 'pipe' });
}

export function chain(length) {
  const labels = `Array.from({ length: ${length} }, (_, index) => 's' + index)`;
  return {
    [`chain${length}.workflow.ts`]: `${HEADER}export default workflow('chain${length}', { steps: ${labels}.map((label) => step(label)) });`,
    [`chain${length}.handlers.ts`]: `import { implement } from './chain${length}.gen.js';
      export default implement(Object.fromEntries(${labels}.map((label) => [label, () => {}])));`,
  };
}

export function shipItDeclaration(name) {
  return {
    [`${name}.workflow.ts`]: `${HEADER}export default workflow('${name}', {
      input: z.object({ ticket: z.string() }),
      steps: [
        step('analyse', { output: z.string() }),
        step('implement', { output: z.object({ csv: z.string() }) }),
        check('test', { target: 'implement', maxKickbacks: 3 }),
        approval('approve', { question: 'Ship this change?', target: 'implement', maxKickbacks: 1 }),
        step('deploy', { irreversible: true }),
      ],
    });`,
  };
}

const shipIt = (name) => ({
  ...shipItDeclaration(name),
  [`${name}.handlers.ts`]: `import { implement } from './${name}.gen.js';
    export default implement({
      analyse: ({ input }) => 'export for ' + input.ticket,
      implement: ({ outputs, findings }) => ({ csv: outputs.analyse + (findings[0]?.note ?? '') }),
      test: ({ outputs }) => (outputs.implement.csv ? { approved: true } : { approved: false, note: 'empty' }),
      deploy: () => {},
    });`,
});

export const SHIP_IT = shipIt('ship-it');

export const shipIts = (count) =>
  Object.assign({}, ...Array.from({ length: count }, (_, index) => shipIt(`flow${index}`)));

/** Stages of four nodes, one after another. A rule guards each payment, or each approval bars the one before it. */
export function payments(stages, { hasRules, isDistinct }) {
  return {
    'payments.workflow.ts': `import { requireHumanBefore } from 'remand';
    ${HEADER}const stages = Array.from({ length: ${stages} }, (_, n) => n);
    export default workflow('payments', {
      steps: stages.flatMap((n) => [
        step('quote' + n, { output: z.object({ amount: z.number() }) }),
        check('sane' + n, { target: 'quote' + n, maxKickbacks: 1 }),
        approval('allow' + n, {
          question: 'Pay this?', target: 'quote' + n, maxKickbacks: 1, waiveWhen: { ['quote' + n + '.amount']: { lte: 100 } },
          ${isDistinct ? "...(n > 0 && { distinctFrom: ['allow' + (n - 1)] })," : ''}
        }),
        step('pay' + n),
      ]),
      ${hasRules ? "rules: stages.map((n) => requireHumanBefore('pay' + n, { when: { ['quote' + n + '.amount']: { gt: 100 + n } } }))," : ''}
    });`,
  };
}

/** Every tenth node is an approval of the step before it. */
export function large(nodes) {
  return {
    'large.workflow.ts': `${HEADER}export default workflow('large', {
      steps: Array.from({ length: ${nodes} }, (_, index) => index % 10 === 9
        ? approval('n' + index, { question: 'Go on?', target: 'n' + (index - 1), maxKickbacks: 1 })
        : step('n' + index, { output: z.string() })),
    });`,
  };
}

const handlers = (name, entries, imports = '') =>
  `${imports}import { implement } from './${name}.gen.js';\nexport default implement({ ${entries} });`;

/** Each turn stores a model's answer of 500 characters, and calls a tool that gives 100. */
export const LOOP = {
  'loop.workflow.ts': `${HEADER}export default workflow('loop', {
    input: z.object({ turns: z.int() }),
    steps: [step('agent', { output: z.int(), tools: [
      tool('lookup', { input: z.object({ turn: z.int() }), maxCalls: 10_000, steps: [step('look', { output: z.string() })] }),
    ] })],
  });`,
  'loop.handlers.ts': handlers(
    'loop',
    `async agent({ input, once, tools }) {
      const messages = [];
      for (let turn = 0; turn < input.turns; turn++) {
        const answer = await once(turn, () => ({ text: 'a'.repeat(500), input: { turn } }));
        messages.push(answer, await tools.lookup(turn, answer.input));
      }
      return messages.filter(({ status }) => status === 'passed').length;
    },
    look: () => 'b'.repeat(100),`,
  ),
};

export const ONCES = {
  'onces.workflow.ts': `${HEADER}export default workflow('onces', { input: z.object({ count: z.int() }), steps: [step('store')] });`,
  'onces.handlers.ts': handlers(
    'onces',
    'async store({ input, once }) { for (let key = 0; key < input.count; key++) await once(key, () => key); }',
  ),
};

/** A loop of the AI SDK, with a prompt of 20 kB, that pauses on its first call. */
export const AGENT = {
  'agent.workflow.ts': `${HEADER}export default workflow('agent', {
    steps: [step('agent', { output: z.string(), tools: [
      tool('refund', { maxCalls: 1, steps: [approval('allow', { question: 'Refund this?', final: 'decline' }), step('pay', { irreversible: true })] }),
    ] })],
  });`,
  'agent.handlers.ts': handlers(
    'agent',
    `async agent(context) {
      const content = [{ type: 'tool-call', toolCallId: '1', toolName: 'refund', input: '{}' }];
      const doGenerate = { content, finishReason: { unified: 'tool-calls' }, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
      const model = durableModel(new MockLanguageModelV3({ doGenerate }), context);
      return (await generateText({ model, tools: toolsOf(context), prompt: randomBytes(10_000).toString('hex') })).text;
    },
    pay: () => {},`,
    `import { randomBytes } from 'node:crypto';
    import { generateText } from 'ai';
    import { MockLanguageModelV3 } from 'ai/test';
    import { durableModel, toolsOf } from 'remand/ai';`,
  ),
};

export const LIST = {
  'list.workflow.ts': `${HEADER}export default workflow('list', {
    input: z.object({ list: z.array(z.int()) }),
    steps: [each('items', { over: 'input.list', maxItems: 10_000, steps: [step('double', { output: z.int() })] })],
  });`,
  'list.handlers.ts': handlers('list', 'double: ({ item }) => item * 2'),
};

/** Two workflows that differ only in what they stop at. */
export const STOPPING = Object.assign(
  {},
  ...Object.entries({
    paused: "approval('stop', { question: 'Go on?', final: true, timeout: '30d' })",
    waiting: "wait('stop', { message: z.string(), timeout: '30d' })",
  }).map(([name, stop]) => ({
    [`${name}.workflow.ts`]: `${HEADER}export default workflow('${name}', { steps: [${stop}, step('last')] });`,
    [`${name}.handlers.ts`]: handlers(name, 'last: () => {}'),
  })),
);
