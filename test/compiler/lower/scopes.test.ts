import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, atMost, check, each, step, tool, wait, workflow } from '../../../compiler/dsl/index.js';
import { manifestSchema } from '../../../schemas/manifest/manifest.js';
import { build, diagnose } from '../../support/build.js';

const plan = () => step('plan', { output: z.array(z.string()) });
const fix = () => step('fix', { output: z.string() });
const files = (steps = [fix()], options = {}, label = 'files') => each(label, { over: ['a', 'b'], steps, ...options });
const flowWith = (options, ...nodes) =>
  workflow('flow', { input: z.object({ tag: z.string() }), steps: [plan(), ...nodes], ...options });
const flow = (...nodes) => flowWith({}, ...nodes);
const lastly = (...nodes) => flowWith({ finally: nodes });
const lint = (target) => check('lint', { target, maxKickbacks: 1 });
const ask = (options, label = 'ask') => approval(label, { question: 'Fine?', final: true, ...options });
const pause = () => wait('pause', { for: '1s' });
const refund = (steps = [fix()], options = {}, label = 'refund') => tool(label, { maxCalls: 2, steps, ...options });
const agent = (...tools) => step('agent', { tools });
const said = (declaration) => diagnose(declaration).map(({ code, message, help }) => `${code}: ${message}; ${help}`);

const MISTAKES = {
  'node-misplaced': [
    ['goes in the `tools` of a step', flow(refund())],
    ['`tools` takes only tools', flow(agent(fix()))],
    ['scopes do not nest', flow(agent(refund([files()])))],
    ['scopes do not nest', flow(files([files([fix()], {}, 'inner'), lint('fix')]))],
    ['is an approval, and `finally` takes only steps', lastly(ask())],
    ['is an each, and `finally` takes only steps', lastly(files())],
  ],
  'label-invalid': [
    ['"item" cannot be a label', flow(agent(refund([step('item')])))],
    ['"item" cannot be a label', flow(step('item'), files())],
    ['"item" cannot be a label', flow(files([step('item')]))],
  ],
  'label-duplicate': [
    ['two nodes are labelled "agent"', flow(agent(refund([fix()], {}, 'agent')))],
    ['two nodes are labelled "refund"', flow(agent(refund(), refund()))],
    ['inside a scope as well', flow(files(), files([fix(), step('b', { needs: ['fix'] }), lint('fix')], {}, 'more'))],
    ['inside a scope as well', flow(files([step('plan')]))],
    ['inside a scope as well', flow(files([step('files')]))],
    ['two nodes are labelled "plan"', flow(files([fix()], {}, 'plan'), lint('fix'))],
    ['two nodes are labelled "files"', flow(files(), files())],
    ['two nodes are labelled "plan"', lastly(plan())],
  ],
  'needs-out-of-scope': [
    ['name "agent"', flow(agent(refund()), step('a', { needs: ['refund'] }))],
    ['name "agent"', flow(agent(refund()), step('a', { needs: ['fix'] }))],
    ['let "agent" wait for "plan"', flow(agent(refund([step('a', { needs: ['plan'] })])))],
    ['which it is inside', flow(agent(refund([step('a', { needs: ['agent'] })])))],
    ['which is inside it', flow(step('agent', { needs: ['refund'], tools: [refund()] }))],
    ['the order of its calls', flow(agent(refund(), refund([step('a', { needs: ['fix'] })], {}, 'other')))],
    ['let "files" wait for "plan"', flow(files([step('a', { needs: ['plan'] })]))],
    ['let "more" wait for "files"', flow(files(), files([step('a', { needs: ['fix'] })], {}, 'more'))],
    ['name "files"', flow(files(), step('a', { needs: ['fix'] }))],
    ['which it is inside', flow(files([step('a', { needs: ['files'] })]))],
    ['which is inside it', flow(files([fix()], { needs: ['fix'] }))],
    ['a `finally` step', flowWith({ finally: [step('last')] }, step('a', { needs: ['last'] }))],
  ],
  'needs-unknown': [
    ['did you mean "plan"', flow(files([ask({ about: 'plan' })], { needs: ['pln'] }))],
    ['did you mean "fix"', flow(files([fix(), step('a', { needs: ['fiks'] })]))],
  ],
  'needs-cycle': [['waits for itself', flow(files([step('a', { needs: ['b'] }), step('b')]))]],
  'target-out-of-scope': [
    ['give the no to "agent"', flow(agent(refund([lint('agent')])))],
    ['send it to "agent"', flow(agent(refund()), lint('fix'))],
    ['send it to "fix", or write final', flow(files([fix(), lint('plan')]))],
    ['put a gate after "more"', flow(files(), files([lint('fix')], {}, 'more'))],
  ],
  'target-not-step': [
    ['is a tool', flow(agent(refund()), lint('refund'))],
    ['is a wait', flow(pause(), lint('pause'))],
    [
      'is an each, and only a step can redo work; send it to a step that "lint" waits for: "fix"',
      flow(files(), lint('files')),
    ],
    ['is an each', flow(files([fix(), lint('files')]))],
    ['a `finally` step', flowWith({ finally: [step('last')] }, lint('last'))],
  ],
  'target-not-upstream': [
    ['runs after it', flow(lint('fix'), files())],
    ['runs after it', flow(files([lint('fix'), fix()]))],
  ],
  'target-missing': [["add target: 'fix'", flow(files([fix(), check('lint', {})]))]],
  'list-invalid': [
    ['item 2 has the key "1"', flow(files([fix()], { over: [1, '1'] }))],
    ["such as key: 'id'", flow(files([fix()], { over: [{ id: 1 }] }))],
    ['the key of item 2 is missing', flow(files([fix()], { over: [{ id: 1 }, {}], key: 'id' }))],
    ['the key of item 1 is empty', flow(files([fix()], { over: [''] }))],
    ['its `maxItems` is 1', flow(files([fix()], { maxItems: 1 }))],
    ['the limit is 10000', flow(files([fix()], { over: [...Array(10_001).keys()] }))],
  ],
  'option-invalid': [
    ['`maxCalls` of tool "refund" is missing', flow(agent(refund([fix()], { maxCalls: undefined })))],
    ['at least one node', flow(agent(refund([])))],
    ['did you mean `input`', flow(agent(refund([fix()], { parameters: z.object({}) })))],
    ['in the handler of that step', flow(agent(refund([fix()], { execute: () => {} })))],
    ['`tools` of step "agent" cannot be an object', flow(step('agent', { tools: { refund: refund() } }))],
    ['make each entry with tool()', flow(agent({ description: 'Refunds' }))],
    ['cannot have `tools`', flow(step('agent', { irreversible: true, tools: [refund()] }))],
    ['scopes do not nest', flow(files([agent(refund())]))],
    ['cannot wait for a call', lastly(agent(refund()))],
    ['has an output for each item', flow(agent(refund()), ask({ about: 'fix' }))],
    ['`maxItems` of each "files" is missing', flow(files([fix()], { over: 'plan' }))],
    ['at most 10000', flow(files([fix()], { over: 'plan', maxItems: 10_001 }))],
    ['did you mean `maxItems`', flow(files([fix()], { over: 'plan', limit: 5 }))],
    ['`over` of each "files" is missing', flow(files([fix()], { over: undefined }), lint('fix'))],
    ['did you mean `over`', flow(each('files', { items: ['a'], steps: [fix()] }))],
    ['cannot be a function', flow(files([fix()], { over: () => [] }))],
    ['a list of JSON values', flow(files([fix()], { over: [new Date(0)] }))],
    ['`key` of each "files" cannot be a function', flow(files([fix()], { over: [{ id: 1 }], key: ({ id }) => id }))],
    ['`concurrency`', flow(files([fix()], { concurrency: 0 }))],
    ['at least one node', flow(files([]))],
    ['`steps` of each "files" is missing', flow(each('files', { over: [1] }), lint('fix'))],
    [
      '`steps` of each "files" cannot be a function',
      flow(
        files(() => [fix()]),
        lint('fix'),
      ),
    ],
    ['`steps` of each "files" holds a list', flow(files([[fix()]]))],
    ['give it to a node inside', flow(files([fix()], { retries: 2 }))],
    ['has an output for each item', flow(files(), ask({ about: 'fix' }))],
    ['it is not inside a scope', flow(ask({ about: 'item' }))],
    ['compares the outputs of steps', flow(files([ask({ about: ['item', 'input'], keepIfUnchanged: true })]))],
    ['guards the start of a step', flowWith({ rules: [atMost('pause', 1)] }, pause())],
    ['does not say what it waits for', flow(wait('a'), ask({ about: 'a' }))],
    ['more than one of', flow(wait('a', { for: '1s', message: z.string() }))],
    ['takes no `key`, `senders` or `timeout`', flow(wait('a', { for: '1s', timeout: '1d' }))],
    ['write a duration', flow(wait('a', { for: 5000 }))],
    ['write an object of options', flow(wait('a', '5m'))],
    ['did you mean `for`', flow(wait('a', { duration: '5m' }))],
    ['write a dotted path', flow(wait('a', { until: '2030-01-01T00:00:00Z' }))],
    ['write a zod 4 schema', flow(wait('a', { message: 'paid' }), ask({ about: 'a' }))],
    ['no output to show', flow(pause(), ask({ about: 'pause' }))],
    ['cannot have `undo`', flow(step('a', { irreversible: true, undo: true }))],
    ['{ run, undo }', flow(step('a', { undo: () => {} }))],
    ['only a step has an effect to undo', flow(ask({ undo: true }))],
    ['only for a `finally` step', flow(step('a', { on: ['failed'] }), lint('a'))],
    ['cannot `suspend`', lastly(step('a', { suspend: { question: 'Why?', value: z.string() } }))],
    ['takes no `needs`', lastly(step('a', { needs: [] }))],
    ['would never be called', lastly(step('a', { undo: true }))],
    ['no kickback can reach it', lastly(step('a', { maxKickbacks: 1 }))],
    ["one of 'passed', 'declined'", lastly(step('a', { on: ['decline'] }))],
    ['a list of endings', lastly(step('a', { on: 'failed' }))],
    ['`finally` of workflow "flow" holds a function', lastly(() => {})],
    ['`finally` of workflow "flow" cannot be an object', flowWith({ finally: step('a') })],
    ["true, false or 'decline'", flow(ask({ final: 'declined' }))],
    ['both `target` and `final`', flow(ask({ final: 'decline', target: 'plan' }))],
    ["write final: 'decline'", flow(ask({ decline: true }))],
    ["one of 'end'", flowWith({ onFailure: 'undo' })],
    ['give it to workflow()', flow(step('a', { onFailure: 'end' }))],
    ["such as 'input.tag'", flowWith({ exclusive: 'tag' })],
    ["such as 'input.tag'", flowWith({ exclusive: 'plan.0' })],
  ],
  'workflow-empty': [['no', workflow('flow', { steps: [], finally: [step('last')] })]],
};

test.each(Object.entries(MISTAKES).flatMap(([code, cases]) => cases.map((one) => [code, ...one])))(
  'one mistake gives one %s: %s (%#)',
  (code, words, declaration) => {
    const findings = said(declaration);
    expect(findings).toEqual([expect.stringContaining(words)]);
    expect(findings[0].split(':')[0]).toBe(code);
  },
);

test.each([
  ['a label "item" without a scope', flow(step('item', { output: z.string() }), ask({ about: 'item' }))],
  ['a gate after a scope that targets a step inside', flow(files(), lint(['fix', 'plan']))],
  [
    'a subject of the item and of what is before the scope',
    flow(files([fix(), ask({ about: ['item', 'plan', 'fix'] })])),
  ],
  ['a gate that is distinct from one in each item', flow(files([ask({}, 'first')]), ask({ distinctFrom: 'first' }))],
  ['keys inside items', flow(files([fix()], { over: [[{ id: 1 }], [{ id: 2 }]], key: '0.id' }))],
  ['an irreversible last step', lastly(step('a', { irreversible: true, undo: false, on: ['passed'] }))],
  ['an exclusive key', flowWith({ exclusive: 'input.tag', onFailure: 'end', finally: [] })],
])('%s is accepted', (_, declaration) => {
  expect(said(declaration)).toEqual([]);
});

test('the limit on nodes counts those inside scopes', () => {
  const many = Array.from({ length: 10_000 }, (_, index) => step(`n${index}`));
  expect(said(flow(files(many)))).toEqual([expect.stringMatching(/10,?002/)]);
});

test('however nodes are put together, the result is findings or a valid manifest', () => {
  const label = fc.constantFrom(...'abcdefgh', 'item');
  const some = (options) => fc.record({ needs: fc.array(label, { maxLength: 2 }), ...options }, { requiredKeys: [] });
  const call = (builder, options, fixed = {}) =>
    fc.tuple(label, options).map(([name, given]) => builder(name, { ...fixed, ...given }));
  const path = fc.tuple(label, fc.constantFrom('', '.0')).map((parts) => parts.join(''));
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 2 },
      call(step, some({ undo: fc.boolean() }), { output: z.array(z.string()) }),
      call(check, some({ target: label }), { maxKickbacks: 1 }),
      call(approval, some({ about: label, distinctFrom: label }), { question: '?', final: 'decline' }),
      call(
        step,
        some({
          tools: fc.array(call(tool, fc.record({ steps: fc.array(tie('node'), { maxLength: 2 }) }), { maxCalls: 1 }), {
            maxLength: 2,
          }),
        }),
      ),
      call(wait, some({ key: path }), { message: z.string() }),
      call(each, some({ over: path, steps: fc.array(tie('node'), { maxLength: 3 }) }), { over: [1], maxItems: 2 }),
    ),
  }));
  let compiled = 0;
  fc.assert(
    fc.property(fc.array(node, { maxLength: 4 }), fc.array(node, { maxLength: 1 }), (steps, last) => {
      const declaration = workflow('flow', { steps, finally: last });
      if (diagnose(declaration).some(({ severity }) => severity === 'error')) return;
      manifestSchema.parse(build(declaration).manifest);
      compiled++;
    }),
    { seed: 1, numRuns: 600 },
  );
  expect(compiled).toBeGreaterThan(5);
});
