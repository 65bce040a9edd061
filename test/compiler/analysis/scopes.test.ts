import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { describeProof } from '../../../compiler/diagnostics/formats/proof.js';
import {
  approval,
  atMost,
  check,
  each,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  wait,
  workflow,
} from '../../../compiler/dsl/index.js';
import { build, diagnose } from '../../support/build.js';
import { one, saidOf } from './support.js';

const files = z.array(z.object({ path: z.string(), size: z.number() }));
const input = z.object({ some: files.min(1), any: files });
const question = 'Go on?';
const flow = (steps, more = {}) => workflow('flow', { input, steps, ...more });
const list = (steps, more = {}) => each('files', { over: 'input.some', key: 'path', maxItems: 3, steps, ...more });
const matrix = (steps) => each('files', { over: ['linux', 'mac'], steps });
const said = (steps, more) => saidOf(flow(steps, more));
const ruled = (steps, rule, more) => said(steps, { rules: [rule], ...more });
const manifestOf = (steps, more) => build(flow(steps, more)).manifest;
const roundsOf = (steps, more) =>
  Object.fromEntries(manifestOf(steps, more).nodes.map(({ label, maxRounds }) => [label, maxRounds]));

describe('a rule', () => {
  const allow = approval('allow', { question, waiveWhen: { 'item.size': { lte: 100 } }, final: 'decline' });
  const marked = { tag: 'scan', every: true };

  test('inside a scope is judged for each item', () => {
    const over = (size) => requireHumanBefore('pay', { when: { 'item.size': { gt: size } } });
    const steps = [list([allow, step('pay')])];
    expect(manifestOf(steps, { rules: [over(100)] }).rules[0].provedBy).toEqual(['allow']);
    expect(ruled(steps, over(50))).toEqual(one('allow (waived) → pay', 'values: item.size = 51'));
    expect(ruled([approval('all', { question, final: true }), ...steps], over(50))).toEqual([]);
  });

  test('outside is not met by a node inside, but by the scope if its list cannot be empty', () => {
    const steps = (more) => [list([approval('allow', { question, final: true })], more), step('merge')];
    expect(ruled(steps(), requireHumanBefore('merge'))).toEqual(one('"allow" is inside "files"', 'between "files"'));
    expect(ruled(steps(), requireBefore('allow', 'merge'))).toEqual(one('ask for "files" itself'));
    expect(ruled(steps(), requireBefore('files', 'merge'))).toEqual([]);
    expect(ruled(steps({ over: 'input.any' }), requireBefore('files', 'merge'))).toEqual(
      one('files (skipped) → merge', 'input.any is empty', '.min(1)'),
    );
  });

  test('knows that a scope over a skipped one is skipped', () => {
    const later = each('uploads', { over: 'files', key: 'key', maxItems: 3, steps: [step('upload')] });
    const proof = (more) => ruled([list([step('fix')], more), later, step('merge')], requireBefore('uploads', 'merge'));
    expect(proof()).toEqual([]);
    expect(proof({ over: 'input.any' })).toEqual(one('input.any is empty', '"input.any" a .min(1)'));
  });

  test('with `every` counts a node inside only if no item can skip it or be declined', () => {
    const proof = (...inside) => ruled([list(inside), step('merge')], requireBefore(marked, 'merge'));
    expect(proof(step('scan', { tags: ['scan'] }))).toEqual([]);
    expect(proof(step('scan', { tags: ['scan'], when: { 'item.size': { gt: 0 } } }))).toEqual(one('item.size = 0'));
    expect(proof(step('scan', { tags: ['scan'] }), allow)).toEqual(one('a no at "allow" declines the item'));
  });

  test('`atMost` counts over all items, and a shared budget once', () => {
    const steps = [list([step('fix'), check('lint', { target: 'fix', maxKickbacks: 2, onExhausted: 'fail' })])];
    expect(ruled(steps, atMost('fix', 9))).toEqual([]);
    expect(ruled(steps, atMost('fix', 8))).toEqual(one('in 9 rounds', 'each of 3 items of "files", and 6 sent back'));
    expect(ruled(steps, atMost('fix', 5), { maxKickbacks: 2 })).toEqual([]);
    expect(ruled([matrix([step('sign', { when: { item: 'mac' } })])], atMost('sign', 1))).toEqual([]);
  });

  test('`neverAfter` counts other items, and that a scope starts before its nodes', () => {
    const inside = [step('build'), step('publish')];
    expect(ruled([list(inside)], neverAfter('publish', 'build'))).toEqual(one('has started in another item'));
    expect(ruled([list(inside, { maxItems: 1 })], neverAfter('publish', 'build'))).toEqual([]);
    expect(ruled([list(inside), step('tag')], neverAfter('tag', 'build'))).toEqual([]);
    expect(ruled([list(inside)], neverAfter('files', 'build'))).toEqual(one('"build" is inside "files"'));
  });

  test('takes no message for a yes', () => {
    const steps = [wait('signed', { message: z.boolean() }), step('pay')];
    expect(ruled(steps, requireHumanBefore('pay'))).toEqual(one('put an approval() before "pay"'));
    expect(ruled(steps, requireBefore('signed', 'pay'))).toEqual([]);
  });

  test('is proved for a `finally` step only if that is for `passed` alone', () => {
    const proof = (on) =>
      ruled([approval('allow', { question, final: 'decline' })], requireHumanBefore('tell'), {
        finally: [step('tell', { on })],
      });
    expect(proof(['passed'])).toEqual([]);
    expect(proof(['passed', 'failed'])).toEqual(one('ends "failed"', "on: ['passed']", "mode: 'block'"));
    const cleanup = [step('sweep', { on: ['failed'] }), step('tell', { on: ['passed'] })];
    expect(ruled([step('work')], requireBefore('sweep', 'tell'), { finally: cleanup })).toEqual(
      one('add \'passed\' to the `on` of "sweep"'),
    );
  });
});

describe('budgets', () => {
  const fix = step('fix', { maxKickbacks: 2 });

  test('inside are for each key, so a later gate can spend those of all', () => {
    const review = approval('review', { question, target: 'fix' });
    expect(roundsOf([list([fix]), review])).toEqual({ files: 7, fix: 3, review: 7 });
  });

  test('start afresh for the keys of each new list', () => {
    const plan = step('plan', { output: files.min(1), maxKickbacks: 1 });
    const review = approval('review', { question, target: ['fix', 'plan'] });
    expect(roundsOf([plan, list([fix], { over: 'plan' }), review])).toMatchObject({ fix: 4, review: 14 });
  });

  test('of the workflow can be used up by other items', () => {
    const steps = [list([step('fix'), check('lint', { target: 'fix', maxKickbacks: 2 })])];
    expect(said(steps, { maxKickbacks: 4 })).toEqual(one('"lint" in other items of "files" can use up', 'to 5'));
    expect(said(steps, { maxKickbacks: 5 })).toEqual([]);
  });

  test('are printed by `check`, with what each no does', () => {
    const lint = check('lint', { target: 'fix', maxKickbacks: 1, onExhausted: 'decline' });
    const review = approval('review', { question, target: ['fix', 'plan'], maxKickbacks: 1 });
    const steps = [step('plan'), list([step('fix'), lint]), review, check('last', { final: 'decline' })];
    expect(describeProof(manifestOf(steps))).toEqual([
      'files: at most 3 items',
      'a no at lint → fix: at most 1 kickback (gate 1 for each item), then its item is declined',
      'a no at review → fix in the items that it picks: at most 1 kickback (gate 1), then the run fails',
      'a no at review → plan: at most 1 kickback (gate 1), then the run fails',
      'a no at last declines the run',
      'worst-case rounds: plan 2, files 2, fix 3 for each item, lint 3 for each item, review 2, every other node 1',
    ]);
  });
});

describe('a gate after a scope', () => {
  const review = (more) => approval('review', { question, target: 'fix', maxKickbacks: 1, ...more });

  test('has no target if the list is empty, unless it is then waived as the help says', () => {
    const scope = list([step('fix')], { over: 'input.any' });
    expect(said([scope, review()])).toEqual(one('can have no items', "waiveWhen: { 'files': { ran: false } }"));
    expect(said([scope, review({ waiveWhen: { files: { ran: false } } })])).toEqual([]);
  });

  test('has none if every item can skip it or be declined', () => {
    expect(said([list([step('fix', { when: { 'item.size': 1 } })]), review()])).toEqual(one('in every item'));
    expect(said([list([step('fix'), check('fit', { final: 'decline' })]), review()])).toEqual(
      one('"fit" can decline every item of "files"'),
    );
    expect(said([matrix([step('fix', { when: { item: 'mac' } })]), review()])).toEqual([]);
  });

  test('is not told to guard against an empty list where that would leave the fault', () => {
    const maybeEmpty = (...steps) => said([list(steps, { over: 'input.any' }), review()]);
    expect(maybeEmpty(step('fix'), check('fit', { final: 'decline' }))).toEqual(one('"fit" can decline every item'));
    expect(maybeEmpty(step('fix', { when: { 'item.size': 1 } }))).toEqual(one('in every item'));
  });

  test('may not redo an irreversible step in the items that it picks', () => {
    const push = (needs) => step('push', { needs, irreversible: true });
    expect(said([list([step('fix'), push(['fix'])]), review()])).toEqual(
      one('the no voids: fix → push', 'move "push" out of "files"'),
    );
    expect(said([list([step('fix'), push([])]), review()])).toEqual([]);
  });

  test('cannot be answered if those inside take its only approver', () => {
    const terms = { question, final: true, approvers: ['ana'] };
    const steps = [approval('first', terms), list([approval('second', { ...terms, distinctFrom: 'first' })])];
    expect(diagnose(flow(steps)).map(({ code }) => code)).toEqual(['gate-unanswerable']);
  });
});
