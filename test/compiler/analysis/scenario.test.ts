import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { evaluate } from '../../../schemas/manifest/condition.js';
import { Graph } from '../../../schemas/manifest/graph.js';
import { isSkipped } from '../../../schemas/manifest/nodes.js';
import { findScenario } from '../../../schemas/solver/scenario.js';

/** A chain of nodes, each given as its options. */
function chain(input, options) {
  const nodes = options.map((node, at) => ({
    kind: 'step',
    label: `n${at}`,
    needs: at ? [`n${at - 1}`] : [],
    ...node,
  }));
  const graph = new Graph(nodes);
  const schemaOf = (source) => {
    const schema = source === 'input' ? input : graph.get(source).output;
    return schema && { schema: z.toJSONSchema(schema), optional: schema.safeParse(undefined).success };
  };
  return { model: { graph, schemaOf }, nodes };
}

/** The values under which every one of these conditions is unmet, or undefined if there are none. */
function allSkipped(input, ...conditions) {
  const { model, nodes } = chain(
    input,
    conditions.map((when) => ({ when })),
  );
  return findScenario(model, { skipped: nodes })?.values.map(({ value }) => value);
}

describe('the condition solver', () => {
  it('agrees with evaluating the conditions on every value, and its witnesses are real', () => {
    const key = fc.constantFrom('input.a', 'input.b');
    const bound = fc.constantFrom(0, 1, 2);
    const scalar = fc.constantFrom(0, 1, 2, 'x', 'y', true, null);
    const operators = fc
      .record(
        { not: scalar, in: fc.array(scalar, { minLength: 1 }), gt: bound, gte: bound, lt: bound, lte: bound },
        { requiredKeys: [] },
      )
      .map((all) => Object.fromEntries(Object.entries(all).filter((_, at, { length }) => length < 3 || at % 3 === 1)))
      .filter((test) => Object.keys(test).length > 0);
    const condition = fc.array(fc.dictionary(key, fc.oneof(scalar, operators), { minKeys: 1, maxKeys: 2 }), {
      minLength: 1,
      maxLength: 3,
    });
    const values = [undefined, -1, 0, 0.5, 1, 1.5, 2, 3, 'x', 'y', 'z', true, false, null, {}];
    const schema = fc.constantFrom(
      z.unknown(),
      z.number(),
      z.int().optional(),
      z.number().gt(0).max(2).nullable(),
      z.enum(['x', 'y']),
      z.union([z.string(), z.boolean()]),
    );
    const verdicts = new Set();
    fc.assert(
      fc.property(schema, schema, condition, condition, condition, (a, b, runs, skips, applies) => {
        const { model, nodes } = chain(z.object({ a, b }), [{ when: skips }, { when: runs }]);
        const holds = (input) =>
          isSkipped(nodes[0], () => ({ ran: true, value: input })) &&
          !isSkipped(nodes[1], () => ({ ran: true, value: input })) &&
          evaluate(applies, () => ({ ran: true, value: input })) !== false;
        const allowed = (field) => values.filter((value) => field.safeParse(value).success);
        const inputs = allowed(a).flatMap((first) => allowed(b).map((second) => ({ a: first, b: second })));
        const found = findScenario(model, {
          started: [nodes[1]],
          skipped: [nodes[0]],
          applies: { when: applies, to: nodes[1] },
        });
        verdicts.add(found !== undefined);
        expect(found !== undefined).toBe(inputs.some(holds));
        if (!found) return;
        const witness = Object.fromEntries(found.values.map(({ key, value }) => [key.slice('input.'.length), value]));
        expect(inputs.every((input) => holds({ ...input, ...witness }))).toBe(true);
      }),
      { seed: 1, numRuns: 2000 },
    );
    expect(verdicts).toEqual(new Set([true, false]));
  });

  it('counts a value as possibly missing wherever its schema lets it be', () => {
    const halves = (key) => [{ [key]: { gt: 5 } }, { [key]: { lte: 5 } }];
    const n = z.object({ n: z.number() });
    const tree = z.object({
      n: z.number(),
      get next() {
        return tree.optional();
      },
    });
    for (const [schema, key] of [
      [n, 'input.n'],
      [z.object({ n: z.number().default(1) }), 'input.n'],
      [z.union([n, n.extend({ more: z.string() })]), 'input.n'],
      [tree, 'input.n'],
    ]) {
      expect(allSkipped(schema, ...halves(key))).toBeUndefined();
    }
    for (const [schema, key] of [
      [n.partial(), 'input.n'],
      [n.optional(), 'input.n'],
      [n.nullable(), 'input.n'],
      [z.union([n, z.object({ other: z.string() })]), 'input.n'],
      [z.record(z.string(), z.number()), 'input.n'],
      [z.array(z.number()), 'input.0'],
      [tree, 'input.next.next.n'],
    ]) {
      expect(allSkipped(schema, ...halves(key))).toEqual([undefined]);
    }
  });

  it('finds the gap between two bounds, unless only whole numbers are allowed', () => {
    const sides = [{ input: { lte: 1 } }, { input: { gte: 2 } }];
    expect(allSkipped(z.number(), ...sides)).toEqual([1.5]);
    expect(allSkipped(z.int(), ...sides)).toBeUndefined();
    expect(allSkipped(z.number(), { input: { lte: 1e300 } })).toEqual([Number.MAX_VALUE]);
  });

  it('knows that a skipped step has no output, and that one that ran has', () => {
    const output = z.object({ ok: z.boolean() });
    const { model, nodes } = chain(z.object({ go: z.boolean() }), [
      { when: { 'input.go': true }, output },
      { when: { 'n0.ok': true } },
      { when: { 'n0.ok': false } },
    ]);
    const [source, yes, no] = nodes;
    expect(findScenario(model, { started: [yes], skipped: [source] })).toBeUndefined();
    expect(findScenario(model, { started: [source], skipped: [yes, no] })).toBeUndefined();
    expect(findScenario(model, { skipped: [yes, no] }).values).toEqual([
      { key: 'n0.ok', value: undefined, later: false },
      { key: 'input.go', value: false, later: false },
    ]);
  });

  it('lets an output differ at a later moment only if it can be redone', () => {
    const { model, nodes } = chain(z.object({}), [
      { output: z.boolean() },
      { when: { n0: true } },
      { when: { n0: false } },
    ]);
    const both = (redone) =>
      findScenario(model, { started: [nodes[1]] }, { started: [nodes[2]], mayChange: () => redone });
    expect(both(false)).toBeUndefined();
    expect(both(true).values.map(({ value, later }) => [value, later])).toEqual([
      [true, false],
      [false, true],
    ]);
  });

  it('gives up on a problem that is too hard, and counts it as possible', () => {
    // Twelve values cannot all differ among eleven, but no short argument from the conditions shows it.
    const holes = Array.from({ length: 11 }, (_, hole) => hole);
    const keys = Array.from({ length: 12 }, (_, pigeon) => `p${pigeon}`);
    const clashes = keys.flatMap((one, at) =>
      keys
        .slice(at + 1)
        .flatMap((other) => holes.map((hole) => ({ [`input.${one}`]: hole, [`input.${other}`]: hole }))),
    );
    const input = z.object(Object.fromEntries(keys.map((key) => [key, z.literal(holes)])));
    const { model, nodes } = chain(input, [{ when: clashes }]);
    expect(findScenario(model, { skipped: nodes })).toEqual({ values: [], undecided: true });
  });
});
