import { expect, it } from 'vitest';
import { z } from 'zod';
import { approval, check, step, workflow } from '../../../compiler/dsl/index.js';
import { diagnose } from '../../support/build.js';

const tree = z.object({
  size: z.int(),
  get next() {
    return tree.optional();
  },
});

function findingsOf(when) {
  const input = z.object({
    amount: z.number(),
    tier: z.enum(['free', 'paid']).optional(),
    items: z.array(z.object({ sku: z.string() })),
    pair: z.tuple([z.string(), z.boolean()]),
    extra: z.record(z.string(), z.string()),
    either: z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('a'), size: z.int() }),
      z.object({ kind: z.literal('b') }),
    ]),
    both: z.intersection(z.object({ left: z.string() }), z.object({ right: z.number() })),
    anything: z.unknown(),
    hidden: z.string().transform(JSON.parse).nullable(),
    custom: z.custom(),
    piped: z
      .string()
      .transform(JSON.parse)
      .pipe(z.object({ size: z.int() })),
  });
  const steps = [
    step('triage', { output: z.string() }),
    step('quiet'),
    check('test', { final: true }),
    approval('approve', { question: 'Go on?', final: true, form: tree }),
    step('reader', { when }),
    step('later', { output: z.string() }),
    step('beside', { needs: [], output: z.string() }),
  ];
  return diagnose(workflow('read', { input, steps }));
}

it.each([
  { triage: 'any text' },
  { 'input.tier': { not: null } },
  { 'input.items.0.sku': 'x', 'input.pair.1': true },
  { 'input.extra.whatever': { in: ['x'] } },
  { 'input.either.size': { gt: 0.5 } },
  { 'input.both.right': 1 },
  { 'input.piped.size': 1, 'input.hidden': { gt: 1 } },
  { 'input.anything.at.all': { lt: 1 } },
  { 'approve.form.next.next.size': 3, 'approve.approvals.0.by': 'ana' },
])('accepts %j', (when) => {
  expect(findingsOf(when)).toEqual([]);
});

it.each([
  [{ 'traige.x': 1 }, 'is not in the workflow', 'did you mean "triage.x"?'],
  [{ later: 'x' }, 'does not wait for', 'start the key with "input", "approve" or "triage"'],
  [{ beside: 'x' }, 'does not wait for', 'add "beside" to the `needs` of "reader"'],
  [{ quiet: 1 }, 'has no output', 'return the value from a step with `output`'],
  [{ 'test.approved': true }, 'has no output', 'return the value from a step with `output`'],
  [{ 'input.constructor': 1 }, 'is not in the schema', '"input" has "amount", "tier"'],
  [{ 'input.items.length': 1 }, 'is not in the schema', '"input.items" is a list: compute the value in a step'],
  [{ 'input.hidden.size': 1 }, 'reads into "input.hidden", whose shape is unknown', '.pipe()'],
  [{ 'input.custom.0.size': 1 }, 'reads into "input.custom"', '.pipe()'],
  [{ 'input.pair.2': 1 }, 'is not in the schema', '"input.pair" is a list'],
  [{ 'approve.form.next.sise': 1 }, 'is not in the schema', 'did you mean "approve.form.next.size"?'],
  [{ 'input.amount': '5' }, 'with "5", but it is a number', 'write a number'],
  [{ 'input.tier': null }, 'with null, but it is "free" or "paid"', 'write "free" or "paid"'],
  [{ 'input.tier': { in: ['free', 'Paid'] } }, 'with "Paid"', 'did you mean "paid"?'],
  [{ 'input.tier': { not: 'fre' } }, 'with "fre"', 'did you mean "free"?'],
  [{ 'input.either': 'a' }, 'it is an object', 'compare a field: "input.either.kind" or "input.either.size"'],
  [[{ triage: 'x' }, { triage: { gt: 1 } }], 'uses `gt` on "triage", which is a string', 'only numbers have an order'],
  [{ 'input.amount': { gt: 10, lt: 5 } }, 'what no value can meet', 'write a list of conditions'],
])('refuses %j', (when, message, help) => {
  expect(findingsOf(when)).toMatchObject([
    {
      code: 'condition-invalid',
      labels: ['reader'],
      message: expect.stringContaining(message),
      help: expect.stringContaining(help),
    },
  ]);
});
