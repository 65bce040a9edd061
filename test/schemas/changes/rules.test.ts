import { expect, test } from 'vitest';
import { atMost, check, neverAfter, requireBefore, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask } from '../../support/flows.js';
import { above, changes, effects, upTo } from './support.js';

const steps = [
  check('lint', { final: true, tags: ['ci'] }),
  check('test', { final: true, tags: ['ci'] }),
  ask('manager'),
  ask('directors', { approvers: ['@board'], quorum: 2, excludeStarter: true }),
  step('pay', { irreversible: true }),
  step('refund', { needs: [] }),
];
const ruled = (...rules) => ({ steps, rules });
const human = (options = {}) => requireHumanBefore('pay', { id: 'R', ...options });
const warning = { id: 'R', mode: 'warn' };
const held = (approvers) => requireHumanBefore('refund', { id: 'R', mode: 'suspend', approvers });

test.each([
  [human(), human({ mode: 'warn' }), 'rule R now has mode warn, not prove'],
  [human({ mode: 'block' }), human({ mode: 'suspend' }), 'rule R now has mode suspend, not block'],
  [human({ when: above(5) }), human({ when: above(9) }), 'rule R no longer applies to pay for input.amount = 6'],
  [human({ gate: 'directors' }), human(), 'rule R no longer has gate'],
  [human({ quorum: 2 }), human(), 'rule R now has quorum 1, not 2'],
  [human({ among: ['@board'] }), human({ among: ['@board', 'bo'] }), 'rule R now has among [@board, bo], not [@board]'],
  [human({ excludeStarter: true }), human(), 'rule R now has excludeStarter false, not true'],
  [held(['@board']), held('anyone'), 'rule R no longer has approvers'],
  [atMost('pay', 1, { id: 'R' }), atMost('pay', 2, { id: 'R' }), 'rule R now has rounds 2, not 1'],
  [
    requireBefore({ tag: 'ci', every: true }, 'pay', warning),
    requireBefore({ tag: 'ci' }, 'pay', warning),
    'rule R now has every false, not true',
  ],
  [
    requireBefore('test', 'pay', warning),
    requireBefore({ tag: 'ci' }, 'pay', warning),
    'rule R now has earlier [lint, test], not [test]',
  ],
  [
    neverAfter({ tag: 'ci' }, 'refund', warning),
    neverAfter('test', 'refund', warning),
    'rule R now has earlier [test], not [lint, test]',
  ],
  [human(), undefined, 'rule R no longer guards pay'],
])('a rule that covers less is weaker, and stricter the other way (%#)', (before, after, message) => {
  const [strict, loose] = [ruled(before), after ? ruled(after) : ruled()];
  expect(effects(strict, loose)).toEqual([`weaker: ${message}`]);
  expect(effects(loose, strict)).toEqual([expect.stringMatching(/^stricter/)]);
});

test.each([
  [[human()], [human({ id: 'PAY-01', description: 'Words.' })]],
  [[human()], [human({ mode: 'block' })]],
  [[human()], [requireHumanBefore({ irreversible: true })]],
  [[human()], [human({ when: above(5) }), human({ id: 'S', when: upTo(5) })]],
  [[human(), human({ id: 'S', mode: 'warn' })], [human()]],
])('rules that guard the same starts as strictly are neutral (%#)', (before, after) => {
  expect(effects(ruled(...before), ruled(...after))).toEqual([]);
});

test('a tag that moves off a guarded step, or onto another gate, is weaker', () => {
  const tagged = (...labels) => {
    const tags = (label, tag) => ({ tags: labels.includes(label) ? [tag] : [] });
    const gates = ['manager', 'directors'].map((label) => ask(label, tags(label, 'senior')));
    return {
      steps: [...gates, step('pay', tags('pay', 'money')), step('tell', tags('tell', 'money'))],
      rules: [requireHumanBefore({ tag: 'money' }, { id: 'R', gate: { tag: 'senior' } })],
    };
  };
  expect(changes(tagged('directors', 'pay'), tagged('directors', 'tell'))[0]).toMatchObject({
    effect: 'weaker',
    message: 'rule R no longer guards pay',
    origin: { node: 'pay', option: ['tags'] },
  });
  expect(effects(tagged('directors', 'pay'), tagged('manager', 'pay'))).toEqual([
    'weaker: rule R now has gate [manager], not [directors]',
  ]);
});

test('a new approval is weaker if it spares a step the hold of someone else', () => {
  const refund = (...gates) => ({ steps: [...gates, step('refund')], rules: [held(['@finance'])] });
  const weaker = (gate) => effects(refund(), refund(gate)).filter((line) => line.startsWith('weaker'));
  expect(weaker(ask('ok', { approvers: 'starter' }))).toEqual(['weaker: rule R no longer holds refund']);
  expect(weaker(ask('ok', { approvers: ['@finance'] }))).toEqual([]);
});
