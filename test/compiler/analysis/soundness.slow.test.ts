import { describe, expect, it } from 'vitest';
import { compare } from './exploration/compare.js';

describe('in every run of a random workflow on the machine, the compiler foresaw each fault', () => {
  it.each([
    ['plain', 120, ['irreversible-rework: flagged', 'budget-starved: flagged']],
    ['crowded', 60, ['budget-starved: flagged']],
    ['conditional', 80, ['target-skippable: flagged', 'irreversible-rework: flagged']],
    [
      'guarded',
      80,
      ['requireHumanBefore', 'requireBefore', 'neverAfter', 'atMost'].map((kind) => `${kind}: can be broken`),
    ],
    ['staffed', 25, ['strength: can be broken', 'every: can be broken']],
  ])('%s workflows', (family, workflows, mixed) => {
    const { missed, falseAlarms, counts } = compare(family, 1, workflows);
    expect(missed).toEqual([]);
    expect(falseAlarms).toEqual([]);
    // The comparison shows something only if the sample has cases on both sides.
    expect(counts['workflows that compile'][0]).toBeGreaterThan(0);
    for (const name of mixed) {
      const [some, all] = counts[name];
      expect(some, name).toBeGreaterThan(0);
      expect(some, name).toBeLessThan(all);
    }
  });

  it('workflows with scopes, waits, declines and undos', () => {
    const results = [compare('scoped', 1, 20), compare('scopedRules', 1, 8), compare('ending', 1, 12)];
    expect(results.flatMap(({ missed }) => missed)).toEqual([]);
    const sizes = [0, 1, 2, 3].map((size) => `${size} items`);
    const events = ['pick', 'item-declined', 'run-declined', 'message-received', 'undo-passed', 'rule-violated'];
    expect(results.flatMap(({ covered }) => [...covered])).toEqual(expect.arrayContaining([...sizes, ...events]));
  });

  it('workflows with tools, whose handler does whatever it likes', () => {
    // Few workflows have a gate beside the caller and a step after the payment, as that of seed 31 does.
    const results = [compare('tools', 1, 6), compare('tools', 31, 1), compare('toolRules', 1, 8)];
    expect(results.flatMap(({ missed }) => missed)).toEqual([]);
    const misdeeds = ['a replay with other arguments', 'a call after its end', 'calling on', 'returning early'];
    const events = ['node-let-go', 'a start in a fact', 'a fact again', 'a payment after a fact', 'rule-violated'];
    expect(results.flatMap(({ covered }) => [...covered])).toEqual(expect.arrayContaining([...misdeeds, ...events]));
  });

  it('workflows with approvers from data and seats that are handed on', () => {
    const { missed, covered } = compare('delegated', 1, 6);
    expect(missed).toEqual([]);
    expect(covered).toContain('request-delegated');
  });
});
