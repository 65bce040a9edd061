import fc from 'fast-check';
import { expect, test } from 'vitest';
import { approval, check, requireHumanBefore, step, workflow } from '../../../compiler/dsl/index.js';
import { build, diagnose } from '../../support/build.js';

const flow = (...steps) => workflow('flow', { steps });
const needsOf = (...steps) =>
  Object.fromEntries(build(flow(...steps)).manifest.nodes.map((node) => [node.label, node.needs]));
const codesOf = (...steps) => diagnose(flow(...steps)).map(({ code }) => code);

test('by default a node waits for everything before it, by the fewest edges', () => {
  expect(needsOf(step('a'), step('b'), step('c', { needs: ['a', 'a'] }), step('d', { needs: [] }), step('e'))).toEqual({
    a: [],
    b: ['a'],
    c: ['a'],
    d: [],
    e: ['b', 'c', 'd'],
  });
});

test('an edge that a later node implies is left out', () => {
  const needs = needsOf(step('a', { needs: ['z'] }), step('b', { needs: [] }), step('x'), step('z', { needs: ['b'] }));
  expect(needs.x).toEqual(['a']);
});

test('a cycle is reported exactly when there is one, as a real path from its first node', () => {
  const labels = ['a', 'b', 'c', 'd', 'e'];
  const needs = fc.option(fc.subarray(labels, { maxLength: 2 }), { nil: undefined });
  fc.assert(
    fc.property(fc.array(needs, { minLength: 5, maxLength: 5 }), (written) => {
      const waits = (label) => written[labels.indexOf(label)] ?? labels.slice(0, labels.indexOf(label));
      const isCyclic = labels.some((label) => {
        const reached = new Set(waits(label));
        for (const next of reached) for (const need of waits(next)) reached.add(need);
        return reached.has(label);
      });
      const findings = diagnose(flow(...labels.map((label, index) => step(label, { needs: written[index] }))));
      expect(findings.length > 0).toBe(isCyclic);
      for (const { code, labels: cycle } of findings) {
        expect([code, cycle[0]]).toEqual(['needs-cycle', cycle.toSorted()[0]]);
        for (const [index, label] of cycle.entries()) expect(waits(label)).toContain(cycle[(index + 1) % cycle.length]);
      }
    }),
    { seed: 1, numRuns: 400 },
  );
});

test('a fault in the order blames no gate below it', () => {
  const gate = check('test', { needs: ['b'], target: 'a', maxKickbacks: 1 });
  expect(codesOf(step('a'), step('b', { needs: ['aa'] }), gate)).toEqual(['needs-unknown']);
  expect(codesOf(step('a'), step('b', { need: ['a'] }), gate)).toEqual(['option-invalid']);
  expect(codesOf(step('a', { needs: ['b'] }), step('b'), gate)).toEqual(['needs-cycle']);
  expect(codesOf(step('a'), step('b', { needs: [] }), step('b', { needs: ['a'] }), gate)).toEqual(['label-duplicate']);
  expect(codesOf(step('a'), step('b', { needs: [] }), gate)).toEqual(['target-not-upstream']);
});

test('a node that waits for a cycle by default is not blamed for where it stands', () => {
  const knot = [step('a', { needs: ['b'] }), step('b')];
  expect(codesOf(...knot, check('test', { target: 'a', maxKickbacks: 1 }))).toEqual(['needs-cycle']);
  const steps = [
    approval('ok', { question: '?', final: true }),
    step('a', { needs: ['ok', 'b'] }),
    step('b'),
    step('ship'),
  ];
  const findings = diagnose(workflow('flow', { steps, rules: [requireHumanBefore('ship')] }));
  expect(findings.map(({ code }) => code)).toEqual(['needs-cycle']);
});

test('a fault in the order does not hide a target that runs after its gate, and no help offers one', () => {
  const gate = check('test', { target: 'ship', maxKickbacks: 1 });
  expect(diagnose(flow(step('plan'), step('build', { needs: ['plann'] }), gate, step('ship')))).toMatchObject([
    { code: 'needs-unknown' },
    { code: 'target-not-upstream', help: expect.stringMatching(/waits for: "build" or "plan"$/) },
  ]);
});

test.each([
  ['retry', 'retries'],
  ['dependsOn', 'needs'],
  ['if', 'when'],
  ['outputSchema', 'output'],
])('the option %s of other tools is answered with %s', (theirs, ours) => {
  expect(diagnose(flow(step('a', { [theirs]: 1 })))).toMatchObject([{ help: `did you mean \`${ours}\`?` }]);
});

test.each(['input', '', '1st', 'a.b', 'é', 'a\n', 'a'.repeat(65), '__proto__', 7, undefined])(
  '%j is no label',
  (label) => {
    expect(codesOf(step(label))).toEqual(['label-invalid']);
  },
);

test('10,000 nodes with 1,000 gates compile, and one more is refused', () => {
  const nodes = (length) =>
    Array.from({ length }, (_, index) =>
      index % 10 === 9 ? check(`n${index}`, { target: `n${index - 5}`, maxKickbacks: 1 }) : step(`n${index}`),
    );
  expect(build(flow(...nodes(10_000))).manifest.routes).toHaveLength(1000);
  expect(diagnose(flow(...nodes(10_001))).map(({ message }) => message)).toEqual([
    'workflow "flow" has 10,001 nodes, and the limit is 10,000',
  ]);
  const [cycle, ...others] = diagnose(flow(step('first', { needs: ['n9998'] }), ...nodes(9999)));
  expect([cycle.code, cycle.labels.length, others]).toEqual(['needs-cycle', 10_000, []]);
  expect(cycle.witness[0].length).toBeLessThan(300);
});
