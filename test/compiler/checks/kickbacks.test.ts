import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import {
  approval,
  atMost,
  check,
  neverAfter,
  requireHumanBefore,
  step,
  workflow,
} from '../../../compiler/dsl/index.js';
import { build, diagnose } from '../../support/build.js';

const amount = (test) => ({ 'input.amount': test });
const flow = (steps, options = {}) => workflow('ship', { input: z.object({ amount: z.number() }), steps, ...options });
const findingsOf = (...parts) => diagnose(flow(...parts));
const faultsOf = (...parts) => findingsOf(...parts).map(({ code, labels }) => [code, ...labels]);

describe('target-skippable', () => {
  const justify = step('justify', { when: amount({ gt: 100 }) });
  const route = { target: 'justify', maxKickbacks: 1 };
  const approve = approval('approve', { question: 'Pay?', waiveWhen: amount({ lte: 1000 }), ...route });
  const optional = { input: z.object({ amount: z.number().optional() }) };

  it('lets a gate for large amounts target a step that runs for those too', () => {
    expect(faultsOf([justify, check('audit', { when: amount({ gt: 1000 }), ...route })], optional)).toEqual([]);
    expect(faultsOf([justify, approve])).toEqual([]);
  });

  it('sees that a missing amount skips the step and asks the approval', () => {
    expect(findingsOf([justify, approve], optional)).toMatchObject([
      { code: 'target-skippable', witness: ['values: input.amount is missing'] },
    ]);
  });

  it('accepts targets that cover every case between them', () => {
    const either = (levels) => [
      step('triage', { output: z.enum(levels) }),
      step('patch', { when: { triage: 'low' } }),
      step('rebuild', { when: { triage: 'high' } }),
      check('test', { target: ['patch', 'rebuild'], maxKickbacks: 1 }),
    ];
    expect(faultsOf(either(['low', 'high']))).toEqual([]);
    expect(findingsOf(either(['low', 'mid', 'high']))).toMatchObject([{ witness: ['values: triage = "mid"'] }]);
  });
});

describe('budget-starved', () => {
  const gates = (lint, test) => [
    step('write'),
    check('lint', { target: 'write', maxKickbacks: lint }),
    check('test', { target: 'write', maxKickbacks: test }),
  ];

  it('names one budget that does for every gate', () => {
    const findings = findingsOf(gates(2, 4), { maxKickbacks: 2 });
    expect(findings.map(({ labels }) => labels)).toEqual([['lint'], ['test']]);
    for (const { help } of findings) expect(help).toContain('raise `maxKickbacks` of the workflow to 5');
    expect(faultsOf(gates(2, 4), { maxKickbacks: 5 })).toEqual([]);
    expect(faultsOf(gates(2, 4), { maxKickbacks: 4 })).toEqual([['budget-starved', 'lint']]);
  });

  it('asks for budgets on the gates when no shared one could do', () => {
    const [{ help }] = findingsOf(gates(), { maxKickbacks: 1 });
    expect(help).toMatch(/^give "test" and "lint" maxKickbacks: 1, and raise `maxKickbacks` of the workflow to 2;/);
    expect(faultsOf(gates(1, 1), { maxKickbacks: 2 })).toEqual([]);
  });

  it('spares a gate that is over before its rival starts, or that states onExhausted', () => {
    const stages = (options) => [
      step('plan'),
      check('first', { target: 'plan' }),
      step('write'),
      check('second', { target: 'write', ...options }),
    ];
    expect(faultsOf(stages(), { maxKickbacks: 1 })).toEqual([['budget-starved', 'second']]);
    expect(faultsOf(stages({ onExhausted: 'fail' }), { maxKickbacks: 1 })).toEqual([]);
  });

  it('counts a later gate that can reopen one that can reopen this one', () => {
    const steps = [
      step('plan'),
      check('first', { target: 'plan', maxKickbacks: 1 }),
      step('write'),
      check('second', { target: 'plan', maxKickbacks: 1, onExhausted: 'fail' }),
      check('third', { target: 'write', maxKickbacks: 1, onExhausted: 'fail' }),
    ];
    expect(faultsOf(steps, { maxKickbacks: 2 })).toEqual([['budget-starved', 'first']]);
    expect(faultsOf(steps, { maxKickbacks: 3 })).toEqual([]);
  });

  it('spares gates that never share a run', () => {
    const small = check('small', { target: 'write', when: amount({ lte: 9 }) });
    const large = check('large', { target: 'write', when: amount({ gt: 9 }) });
    expect(faultsOf([step('write', { maxKickbacks: 1 }), small, large])).toEqual([]);
  });
});

it('irreversible-rework names each pair of a gate and a step that can meet in a run', () => {
  const steps = [
    step('draft'),
    step('pay', { irreversible: true }),
    step('tip', { irreversible: true, when: amount({ lte: 9 }) }),
    step('notify', { irreversible: true, needs: ['draft'] }),
    check('audit', { target: ['pay', 'draft'], maxKickbacks: 1, needs: ['tip'], when: amount({ gt: 9 }) }),
  ];
  expect(faultsOf(steps)).toEqual([
    ['irreversible-rework', 'audit', 'pay'],
    ['irreversible-rework', 'audit', 'notify'],
  ]);
});

it('budget-unused covers a final gate and the workflow, and does not follow from a misspelt target', () => {
  expect(faultsOf([step('write'), check('test', { final: true, maxKickbacks: 1 })], { maxKickbacks: 1 })).toEqual([
    ['budget-unused', 'test'],
    ['budget-unused'],
  ]);
  expect(faultsOf([step('write', { maxKickbacks: 1 }), check('test', { target: 'wirte' })])).toEqual([
    ['target-unknown', 'test', 'wirte'],
  ]);
});

it('gives each node its maxRounds', () => {
  const roundsOf = (onExhausted) =>
    build(
      flow([
        step('analyse'),
        step('implement'),
        check('test', { target: 'implement', maxKickbacks: 3 }),
        approval('approve', { question: 'Ship?', target: 'implement', maxKickbacks: 1, onExhausted }),
        step('deploy'),
      ]),
    ).manifest.nodes.map(({ maxRounds }) => maxRounds);
  expect(roundsOf()).toEqual([1, 5, 5, 2, 1]);
  expect(roundsOf('ask')).toEqual([1, null, null, null, 1]);
});

it('analyses 10,000 conditional nodes with 1,000 gates, each reading the one before', () => {
  const output = z.object({ go: z.boolean() });
  const steps = Array.from({ length: 10_000 }, (_, at) => {
    if (at % 10 === 9)
      return approval(`n${at}`, {
        question: 'Go on?',
        target: `n${at - 1}`,
        maxKickbacks: 1,
        waiveWhen: { [`n${at - 2}.go`]: false },
      });
    const when = at % 10 > 1 ? { [`n${at - 1}.go`]: true } : undefined;
    return step(
      `n${at}`,
      at % 10 >= 7 ? { output, tags: ['late'], when: at % 10 === 8 ? when : undefined } : { output, when },
    );
  });
  const rules = [
    atMost({ tag: 'late' }, 2),
    neverAfter('n9998', 'n0'),
    requireHumanBefore('n9990', { when: { 'n7.go': true } }),
  ];
  const { manifest } = build(flow(steps, { maxKickbacks: 1000, rules }));
  expect(manifest.nodes.filter(({ maxRounds }) => maxRounds === 2)).toHaveLength(2000);
  expect(manifest.rules.map(({ status }) => status)).toEqual(['proved', 'proved', 'proved']);
});
