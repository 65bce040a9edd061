import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import {
  approval,
  atMost,
  check,
  defineConfig,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  workflow,
} from '../../../compiler/dsl/index.js';
import { build, diagnose } from '../../support/build.js';

const amount = (test) => ({ 'input.amount': test });
const ask = (label, options = {}) => approval(label, { question: 'Go on?', final: true, ...options });
const flow = (steps, rules, input = z.object({ amount: z.number() })) => workflow('refund', { input, steps, rules });
const proofOf = (...parts) => build(flow(...parts)).manifest.rules.map(({ status, provedBy }) => [status, ...provedBy]);
const codesOf = (...parts) => diagnose(flow(...parts)).map(({ code }) => code);

function breachOf(...parts) {
  const findings = diagnose(flow(...parts));
  expect(findings.map(({ code }) => code)).toEqual(['rule-unproven']);
  const [{ message, witness, help }] = findings;
  return [message.replace(/^.*can be broken: /, ''), ...witness, help.replace(/; or give the rule mode.*/, '')];
}

describe('requireHumanBefore', () => {
  const always = [requireHumanBefore('pay')];
  const large = [requireHumanBefore('pay', { when: amount({ gt: 1000 }) })];
  const waivedAt = (lte) => [step('draft'), ask('approve', { waiveWhen: amount({ lte }) }), step('pay')];

  it('is proved by an upstream approval, in any mode', () => {
    const rules = [...always, requireHumanBefore('pay', { id: 'held', mode: 'suspend' })];
    expect(proofOf([ask('approve'), step('draft'), step('pay')], rules)).toEqual([
      ['proved', 'approve'],
      ['proved', 'approve'],
    ]);
  });

  it('fails the build when the approval is taken out, or only a check is left', () => {
    expect(breachOf([step('draft'), check('test', { final: true }), step('pay')], always)).toEqual([
      '"pay" can start without a person\'s yes',
      'path: start → draft → test → pay',
      'put an approval() before "pay"',
    ]);
  });

  it('fails the build when `needs` routes around the approval', () => {
    expect(breachOf([step('draft'), ask('approve'), step('pay', { needs: ['draft'] })], always).slice(1)).toEqual([
      'path: start → draft → pay',
      'add "approve" to the `needs` of "pay"',
    ]);
    expect(breachOf([step('pay'), ask('approve')], always)).toContain('move "approve" before "pay"');
  });

  it.each([z.number(), z.number().optional(), z.unknown()])('weighs a waiver against the rule, case %#', (schema) => {
    const input = z.object({ amount: schema });
    expect(proofOf(waivedAt(1000), large, input)).toEqual([['proved', 'approve']]);
    expect(breachOf(waivedAt(2000), large, input)).toContain('values: input.amount = 1001');
  });

  it('applies where its own value is missing, even if the waiver reads another', () => {
    const input = z.object({ amount: z.number().optional(), trusted: z.boolean() });
    const steps = [ask('approve', { waiveWhen: { 'input.trusted': true } }), step('pay', { when: amount({ lte: 9 }) })];
    expect(proofOf(steps, large, input)).toEqual([['proved']]);
    expect(breachOf([steps[0], step('pay')], large, input)).toContain(
      'values: input.amount = 1001, input.trusted = true',
    );
  });

  it('is proved by approvals that share the cases between them, and names no other', () => {
    const steps = [
      ask('small', { waiveWhen: amount({ gt: 50 }) }),
      ask('odd', { waiveWhen: amount({ not: 7 }) }),
      ask('large', { waiveWhen: amount({ lte: 50 }) }),
      step('pay'),
    ];
    expect(proofOf(steps, always)).toEqual([['proved', 'small', 'large']]);
  });

  it('counts only the approvals that `gate` selects', () => {
    const steps = [ask('peer'), ask('finance', { tags: ['money'], needs: [] }), step('pay', { needs: ['peer'] })];
    expect(breachOf(steps, [requireHumanBefore('pay', { gate: { tag: 'money' } })])).toContain(
      '"pay" can start without a person\'s yes at an approval tagged "money"',
    );
  });

  it('is monitored, and no error, in a mode that acts at run time', () => {
    const rules = ['suspend', 'block', 'warn'].map((mode) => requireHumanBefore('pay', { mode }));
    expect(proofOf([step('pay')], rules)).toEqual([['monitored'], ['monitored'], ['monitored']]);
  });
});

describe('requireBefore', () => {
  it('is not met by a node that can be skipped', () => {
    const rules = [requireBefore('scan', 'pay')];
    const scan = check('scan', { final: true, when: amount({ gt: 0 }) });
    expect(breachOf([scan, step('pay')], rules).slice(0, 3)).toEqual([
      '"pay" can start although "scan" has not passed',
      'path: start → scan (skipped) → pay',
      'values: input.amount = 0',
    ]);
    expect(proofOf([scan, step('pay', { when: amount({ gte: 5 }) })], rules)).toEqual([['proved', 'scan']]);
  });
});

describe('neverAfter', () => {
  const rules = [neverAfter('ship', 'cancel')];
  const triage = step('triage', { output: z.boolean() });
  const either = [step('ship', { when: { triage: true } }), step('cancel', { when: { triage: false } })];
  const review = check('review', { target: 'triage', maxKickbacks: 1 });

  it('is proved by exclusive conditions only while their value cannot be redone', () => {
    expect(proofOf([triage, review, ...either], rules)).toEqual([['proved']]);
    expect(breachOf([triage, ...either, review], rules)).toContain('values: triage = true; later, triage = false');
  });

  it('sees a gate that has passed being reopened by another', () => {
    const steps = [
      step('cancel'),
      step('pack'),
      check('early', { target: 'cancel', maxKickbacks: 1 }),
      step('ship'),
      check('late', { target: 'pack', maxKickbacks: 1 }),
    ];
    expect(proofOf(steps.slice(0, 4), rules)).toEqual([['proved']]);
    expect(breachOf(steps, rules)).toContain(
      'order: "ship" starts, a no at "late" goes back to "pack", and that can void "cancel" or reopen a gate that can',
    );
  });

  it('is broken by branches that do not wait for each other', () => {
    expect(breachOf([step('cancel'), step('ship', { needs: [] })], rules)).toContain(
      'add "cancel" to the `needs` of "ship"',
    );
  });
});

describe('atMost', () => {
  const steps = (options) => [step('draft'), check('test', { target: 'draft', maxKickbacks: 2, ...options })];

  it('is proved by the budgets', () => {
    expect(proofOf(steps(), [atMost('draft', 3)])).toEqual([['proved', 'test']]);
    expect(breachOf(steps(), [atMost('draft', 2)])).toEqual([
      '"draft" can start in 3 rounds, and the rule allows 2',
      'rounds: the first, and 2 sent back by "test"',
      'lower the budgets until "test" can send back 1 in all',
    ]);
  });

  it('cannot be proved if a person can pay for more', () => {
    expect(breachOf(steps({ onExhausted: 'ask' }), [atMost('draft', 99)])).toContain(
      'write onExhausted: \'fail\' on "test"',
    );
  });

  it('leaves out a gate that never runs when the rule applies', () => {
    const rules = [atMost('draft', 1, { when: amount({ gt: 9 }) })];
    expect(proofOf(steps({ when: amount({ lte: 9 }) }), rules)).toEqual([['proved']]);
  });
});

describe('a miswritten rule gets one finding', () => {
  const steps = [step('scan'), step('pay'), ask('after', { tags: ['sign-off'] })];

  it.each([
    ['rule-unmatched', requireBefore('scna', 'pay')],
    ['rule-unmatched', neverAfter({ tag: 'none' }, 'pay')],
    ['rule-unmatched', requireHumanBefore('pay', { gate: 'nobody' })],
    ['rule-unmatched', requireHumanBefore({ tag: 'sign-off' })],
    ['option-invalid', requireHumanBefore('pay', { gate: 'scan' })],
    ['condition-invalid', requireHumanBefore('pay', { when: { 'input.amuont': 1 } })],
    ['condition-invalid', requireHumanBefore('pay', { when: { 'after.approvals.0.by': 'ana' } })],
  ])('%s, case %#', (code, rule) => {
    expect(codesOf(steps, [rule])).toEqual([code]);
  });

  it('and a miswritten waiver is not blamed on the rule', () => {
    const rules = [requireHumanBefore('pay', { when: amount({ gt: 9 }) })];
    expect(codesOf([ask('approve', { waiveWhen: amount('small') }), step('pay')], rules)).toEqual([
      'condition-invalid',
    ]);
  });

  it("and a workflow may not reuse the id of a config's rule", () => {
    const config = defineConfig({ rules: [atMost('pay', 1, { id: 'PAY' })] });
    const findings = diagnose(flow(steps, [atMost('scan', 1, { id: 'PAY' })]), config);
    expect(findings.map(({ code }) => code)).toEqual(['rule-duplicate']);
  });
});
