import fc from 'fast-check';
import { expect, it } from 'vitest';
import { findDeadlocks } from '../../../compiler/analysis/staffing.js';
import { Graph } from '../../../schemas/manifest/graph.js';

function deadlocks(approvals) {
  const nodes = approvals.map((options, at) => ({
    kind: 'approval',
    label: `a${at}`,
    needs: at ? [`a${at - 1}`] : [],
    targets: [],
    ...options,
  }));
  const schema = { type: 'number' };
  return findDeadlocks({ graph: new Graph(nodes), schemaOf: () => ({ schema, optional: false }) }).map(
    ({ gate, others }) => [gate.label, ...others.map(({ label }) => label).sort()],
  );
}

function subsets(people, size) {
  if (size === 0) return [[]];
  return people.flatMap((person, at) => subsets(people.slice(at + 1), size - 1).map((rest) => [person, ...rest]));
}

function canAllPass([next, ...rest], yeses = []) {
  if (!next) return true;
  const barred = next.distinctFrom.flatMap((label) => yeses[Number(label.slice(1))]);
  const free = next.approvers.filter((person) => !barred.includes(person));
  return subsets(free, next.quorum).some((chosen) => canAllPass(rest, [...yeses, chosen]));
}

it('finds a deadlock exactly when no choice of people passes every approval', () => {
  const approval = (at) =>
    fc.record({
      approvers: fc.subarray(['ana', 'ben', 'cy', 'di', 'eli'], { minLength: 2 }),
      quorum: fc.constantFrom(1, 1, 2),
      distinctFrom: fc.subarray(Array.from({ length: at }, (_, earlier) => `a${earlier}`)),
    });
  const verdicts = new Set();
  fc.assert(
    fc.property(fc.tuple(...[0, 1, 2, 3, 4].map(approval)), (approvals) => {
      verdicts.add(canAllPass(approvals));
      expect(deadlocks(approvals).length === 0).toBe(canAllPass(approvals));
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(verdicts.size).toBe(2);
});

it('sees that 16 approvals cannot all be given by different people out of 15', () => {
  const approvers = Array.from({ length: 15 }, (_, at) => `person ${at}`);
  const labels = Array.from({ length: 16 }, (_, at) => `a${at}`);
  const found = deadlocks(labels.map((_, at) => ({ approvers, distinctFrom: labels.slice(0, at) })));
  expect(found.map(([gate]) => gate)).toEqual(['a15']);
});

it('raises no alarm over approvals that no run asks together', () => {
  const small = { approvers: ['ana'], waiveWhen: { input: { gt: 100 } } };
  const large = (lte) => ({ approvers: ['ana'], distinctFrom: ['a0'], waiveWhen: { input: { lte } } });
  expect(deadlocks([small, large(100)])).toEqual([]);
  expect(deadlocks([small, large(99)])).toEqual([['a1', 'a0']]);
});

it('counts one person once, a group as enough, and an escalation only before the deadline', () => {
  const escalate = { afterMs: 10, to: ['ben'] };
  expect(deadlocks([{ approvers: ['Ana', 'ana '], quorum: 2 }])).toEqual([['a0']]);
  expect(deadlocks([{ approvers: ['@finance'], quorum: 9 }])).toEqual([]);
  expect(deadlocks([{ approvers: ['ana'], quorum: 2, escalate, timeoutMs: 11 }])).toEqual([]);
  expect(deadlocks([{ approvers: ['ana'], quorum: 2, escalate, timeoutMs: 10 }])).toEqual([['a0']]);
});
