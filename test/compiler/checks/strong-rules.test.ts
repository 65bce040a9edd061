import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import {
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
import { ask } from '../../support/flows.js';

const flow = (steps, ...rules) => workflow('refund', { input: z.object({ amount: z.number() }), steps, rules });
const rulesOf = (...parts) => build(flow(...parts)).manifest.rules;
const findingsOf = (...parts) => diagnose(flow(...parts));
const codesOf = (...parts) => findingsOf(...parts).map(({ code }) => code);
const small = { 'input.amount': { lte: 100 } };
const large = { 'input.amount': { gt: 100 } };
const pay = step('pay', { irreversible: true });

describe('a rule that asks for a strong yes', () => {
  const rule = requireHumanBefore('pay', { quorum: 2, among: ['@finance', 'cfo'], excludeStarter: true });
  const sign = (options) => ask('sign', { approvers: ['@Finance'], quorum: 2, excludeStarter: true, ...options });

  it.each([
    {},
    { quorum: 3 },
    { escalate: { after: '1d', to: ['CFO'] } },
    { approvers: 'starter', escalate: { after: '1d', to: ['@finance'] } },
  ])('is proved by %j, and not by the weak approval after it', (options) => {
    expect(rulesOf([sign(options), ask('peer', { approvers: 'anyone' }), pay], rule)).toMatchObject([
      { status: 'proved', provedBy: ['sign'] },
    ]);
  });

  it.each([
    [{ quorum: 1 }, 'needs one yes', 'write quorum: 2'],
    [{ excludeStarter: false }, 'does not bar the starter', 'write excludeStarter: true'],
    [{ approvers: 'anyone' }, 'takes a yes from anyone', "set `approvers` to the rule's `among`"],
    [{ approvers: ['@finance', 'bob'] }, 'takes a yes from "bob"', 'take "bob" out'],
    [
      { escalate: { after: '1d', to: ['@managers'] } },
      'takes a yes from "@managers" once it escalates',
      'take "@managers" out of `escalate`',
    ],
  ])('is not proved by %j', (options, lack, fix) => {
    expect(findingsOf([sign(options), pay], rule)).toMatchObject([
      {
        message: expect.stringContaining('without a yes from 2 people among @finance, cfo (not the starter)'),
        witness: ['path: start → sign → pay', `weaker: "sign" ${lack}`],
        help: expect.stringContaining(`on "sign", ${fix};`),
      },
    ]);
  });

  it('is not proved by the starter, by two single yeses, or where only a weak approval is asked', () => {
    const among = requireHumanBefore('pay', { among: ['@finance'] });
    expect(codesOf([ask('own', { approvers: 'starter' }), pay], among)).toEqual(['rule-unproven']);
    const two = requireHumanBefore('pay', { quorum: 2 });
    expect(codesOf([ask('one'), ask('two', { distinctFrom: 'one' }), pay], two)).toEqual(['rule-unproven']);
    const steps = [ask('peer'), ask('board', { quorum: 2, waiveWhen: small }), pay];
    expect(findingsOf(steps, two)[0].witness[0]).toBe('path: start → peer → board (waived) → pay');
    expect(codesOf(steps, requireHumanBefore('pay', { quorum: 2, when: large }))).toEqual([]);
  });

  it('is still unproven when it also gets a warning', () => {
    expect(codesOf([pay], requireHumanBefore('pay', { among: ['ana, ben'] }))).toEqual([
      'approvers-suspicious',
      'rule-unproven',
    ]);
  });

  it('says with `among` who answers its holds', () => {
    const held = requireHumanBefore('pay', { among: ['@finance'], mode: 'suspend' });
    expect(codesOf([ask('peer', { approvers: ['ana'] }), pay], held)).toEqual([]);
  });

  it('is the same rule with its defaults spelt out, and another with other options', () => {
    const ruleWith = (options) => requireHumanBefore('pay', { mode: 'warn', ...options });
    expect(rulesOf([pay], ruleWith({ quorum: 1, excludeStarter: false }))).toEqual(rulesOf([pay], ruleWith()));
    const three = [ruleWith(), ruleWith({ quorum: 2 }), ruleWith({ among: ['ana'] })];
    expect(rulesOf([pay], ...three.toReversed())).toEqual(rulesOf([pay], ...three).toReversed());
  });
});

it.each([
  [requireHumanBefore('pay', { quorum: 0 }), '`quorum`'],
  [requireHumanBefore('pay', { among: 'anyone' }), '`among`'],
  [requireHumanBefore('pay', { among: ['ana', 'Ana'], quorum: 2 }), 'could never be met'],
  [requireHumanBefore('pay', { mode: 'suspend', approvers: 'starter', quorum: 2 }), 'could never be met'],
  [requireHumanBefore('pay', { mode: 'suspend', approvers: 'starter', excludeStarter: true }), 'bars the starter'],
  ...['anyone', 'starter', ['ana']].map((approvers) => [
    requireHumanBefore('pay', { mode: 'suspend', among: ['@finance'], approvers }),
    'not in its `among`',
  ]),
  [requireHumanBefore('pay', { gate: { irreversible: true } }), '`gate`'],
  [requireHumanBefore({ irreversible: false }), '`guarded`'],
  [requireHumanBefore({ irreversible: true, tag: 'money' }), '`guarded`'],
  [requireBefore('pay', { tag: 'money', every: true }), '`guarded`'],
  [neverAfter({ tag: 'money', every: true }, 'pay'), '`earlier`'],
  [atMost('pay', 1, { quorum: 2 }), 'quorum'],
])('a rule that cannot mean what it says is refused, case %#', (rule, words) => {
  expect(findingsOf([pay], rule)).toMatchObject([{ code: 'option-invalid', message: expect.stringContaining(words) }]);
});

describe('{ irreversible: true }', () => {
  it('selects the irreversible steps, from a config too', () => {
    const config = defineConfig({ rules: [requireHumanBefore({ irreversible: true })] });
    const steps = [ask('sign'), step('log'), pay, step('ship', { irreversible: true })];
    expect(build(flow(steps), undefined, { config }).manifest.rules).toMatchObject([
      { id: 'requireHumanBefore(irreversible:true)', guards: ['pay', 'ship'], status: 'proved' },
    ]);
  });

  it('must select something, unless the flag could not be read', () => {
    const rule = requireHumanBefore({ irreversible: true });
    expect(codesOf([step('pay')], rule)).toEqual(['rule-unmatched']);
    expect(codesOf([step('pay', { irreversible: 'yes' })], rule)).toEqual(['option-invalid']);
  });
});

describe('requireBefore by tag', () => {
  const scan = (label, options) => check(label, { tags: ['scan'], final: true, ...options });
  const rule = (every, options) => requireBefore({ tag: 'scan', every }, 'pay', options);
  const partly = [scan('secrets'), scan('licences', { when: large }), pay];

  it('with `every`, needs each node in each run that it applies to', () => {
    expect(rulesOf(partly, rule(true, { when: large }))).toMatchObject([{ provedBy: ['secrets', 'licences'] }]);
    expect(findingsOf(partly, rule(true))).toMatchObject([{ message: expect.stringMatching(/"licences" has not/) }]);
    const helpOf = (steps) => findingsOf(steps, rule(true)).map(({ help }) => help.split(';')[0]);
    expect(helpOf([scan('a'), scan('b'), step('pay', { needs: [] })])).toEqual([
      'add "a" and "b" to the `needs` of "pay"',
    ]);
    expect(helpOf([scan('a'), pay, scan('b')])).toEqual(['move "b" before "pay"']);
    expect(helpOf([scan('a'), step('pay', { tags: ['scan'] })])).toEqual([expect.stringContaining('wait for itself')]);
  });

  it("with `every`, is not met by a workflow that lacks a config's tag", () => {
    const config = defineConfig({ rules: [rule(true, { mode: 'block' })] });
    expect(build(flow([pay]), undefined, { config, unchecked: true }).manifest.rules[0].status).toBe('monitored');
  });

  it('is warned of if one node can do for several, unless it says so', () => {
    expect(findingsOf(partly, rule())).toMatchObject([
      { code: 'rule-partial', message: expect.stringContaining('"secrets" lets "pay" start without "licences"') },
    ]);
    expect(codesOf(partly, rule(false))).toEqual([]);
    expect(codesOf([scan('secrets'), scan('licences'), pay], rule())).toEqual([]);
    expect(codesOf([scan('a', { when: large }), scan('b', { when: large }), pay], rule())).toEqual(['rule-unproven']);
  });
});

describe('rule-unproven', () => {
  const effects = [pay, step('ship', { irreversible: true }), step('mail', { irreversible: true })];
  const rule = requireHumanBefore({ irreversible: true }, { id: 'ALL' });

  it('offers to narrow the rule only after the fixes that keep it', () => {
    const [{ help }] = findingsOf([ask('sign', { waiveWhen: small }), pay], rule);
    expect(help).toMatch(/^remove the `waiveWhen` of "sign"; or .*'suspend'.*; or, .*`when` which it is for$/);
  });

  it('reports one cause once, for all the nodes and rules that it breaks', () => {
    expect(findingsOf(effects, rule)).toMatchObject([
      {
        witness: ['path: start → pay', 'also: "ship", "mail"'],
        help: expect.stringContaining('put an approval() before "pay";'),
      },
    ]);
    const waived = [ask('sign', { waiveWhen: small }), ...effects];
    expect(findingsOf(waived, rule, requireBefore('sign', 'mail', { id: 'MAIL' }))).toMatchObject([
      { witness: expect.arrayContaining(['also: "ship", "mail", "mail" against rule "MAIL"']) },
    ]);
  });

  it('reports two causes apart', () => {
    const steps = [ask('a', { waiveWhen: small }), pay, ask('b', { needs: [], waiveWhen: large })];
    const findings = findingsOf([...steps, step('ship', { irreversible: true, needs: ['b'] })], rule);
    expect(findings.map(({ labels }) => labels)).toEqual([
      ['pay', 'a'],
      ['ship', 'b'],
    ]);
  });
});
