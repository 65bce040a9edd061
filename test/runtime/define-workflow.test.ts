import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, atMost, defineConfig, step, workflow } from '../../compiler/dsl/index.js';
import { defineWorkflow, implementWorkflow } from '../../runtime/define-workflow.js';
import { stampOf } from '../../schemas/declaration/stamp.js';
import { build } from '../support/build.js';

const declare = ({ output = z.object({ size: z.enum(['s', 'm']) }), question = 'Fine?', more = [] } = {}) =>
  workflow('flow', { steps: [step('constructor', { output }), approval('ok', { question, final: true }), ...more] });
const configure = (rounds = 1) => defineConfig({ rules: [atMost('constructor', rounds)] });
const { manifest } = build(declare(), undefined, { config: configure() });
const stamp = stampOf(declare(), [configure()], manifest);
const load = (changes) =>
  defineWorkflow({ declaration: declare(), configs: [configure()], manifest, stamp, ...changes });

test.each([
  ['a new gate', { declaration: declare({ more: [approval('also', { question: 'Sure?', final: true })] }) }],
  ['new wording', { declaration: declare({ question: 'Sure?' }) }],
  ['a renamed key', { declaration: declare({ output: z.object({ width: z.enum(['s', 'm']) }) }) }],
  ['a new member of an enum', { declaration: declare({ output: z.object({ size: z.enum(['s', 'm', 'l']) }) }) }],
  ['a field made optional', { declaration: declare({ output: z.object({ size: z.enum(['s', 'm']).optional() }) }) }],
  ['a changed rule', { configs: [configure(2)] }],
  ['an edited manifest', { manifest: { ...manifest, nodes: manifest.nodes.slice(0, 1) } }],
  ['a lost default export', { declaration: undefined }],
])('a generated module refuses to load after %s', (_, changes) => {
  expect(() => load(changes)).toThrow(expect.objectContaining({ code: 'output-stale' }));
});

test("a new refinement needs no compile, and is enforced by the author's own schema", () => {
  const output = z.object({ size: z.enum(['s', 'm']) }).refine(({ size }) => size === 's');
  expect(load({ declaration: declare({ output }) }).schemas.nodes.get('constructor').output).toBe(output);
});

test('without `input`, a run takes {} or nothing', () => {
  const { input } = load({}).schemas;
  expect([undefined, {}, { a: 1 }].map((value) => input.safeParse(value).data)).toEqual([{}, {}, undefined]);
});

test.each([
  [{}, 'no handler for "constructor"'],
  [{ constructor: 'text' }, 'no handler for "constructor"'],
  [{ constructor() {}, ok() {} }, 'no step or check to go with the handler "ok"'],
])('implement refuses a missing or unknown handler (%#)', (handlers, words) => {
  expect(() => implementWorkflow(load({}), handlers)).toThrow(
    expect.objectContaining({ code: 'handler-missing', message: `workflow "flow" has ${words}` }),
  );
});
