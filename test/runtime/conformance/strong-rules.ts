import { expect } from 'vitest';
import { z } from 'zod';
import { check, requireBefore, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text } from '../../support/flows.js';
import { asked, decide, logged, no, past, refusal, yes } from './play.js';

const human = (options) => requireHumanBefore({ irreversible: true }, { id: 'PAY', mode: 'suspend', ...options });
const pay = step('pay', { irreversible: true });
const finance = (by, more = {}) => yes(by, { groups: ['finance'], ...more });
const startAs = (start, workflow, by = 'sam') => start(workflow, undefined, { by });

export function strongRules(test) {
  test('a hold asks for the quorum, the people and the bar of its rule', async ({ start, restart }) => {
    const held = flow({ steps: [pay], rules: [human({ quorum: 2, among: ['@finance'], excludeStarter: true })] });
    let { engine, run } = await startAs(start, held);
    const [{ id, holds }] = run.requests;
    expect(run.requests).toMatchObject([{ kind: 'hold', quorum: 2, approvers: ['@finance'], barred: ['sam'] }]);
    expect(holds[0].description).toBe('"pay" needs a yes from 2 people among @finance (not the starter) first');
    await refusal(engine.answer(id, yes('eve')), 'not-approver');
    await refusal(engine.answer(id, finance('Sam')), 'not-approver');
    await engine.answer(id, finance('ana'));
    await refusal(engine.answer(id, finance('ANA')), 'already-answered');

    engine = await restart(engine, held);
    expect((await engine.resume(run.id)).status).toBe('paused');
    expect(held.calls('pay')).toEqual([]);
    const awaiting = async (name) => (await engine.requests({ for: name, groups: ['finance'] })).map((each) => each.id);
    expect([await awaiting('sam'), await awaiting('ana'), await awaiting('ben')]).toEqual([[], [], [id]]);
    expect((await decide(engine, run, 'pay', finance('ben'))).status).toBe('passed');
    expect(await logged(engine, run.id, 'rule-violated')).toMatchObject([{ rule: 'PAY', authorisedBy: 'ben' }]);
  });

  test('rules that ask for different yeses hold a step one after another', async ({ start }) => {
    const rules = [human({ id: 'ONE' }), human({ quorum: 2 }), human({ id: 'LEGAL', quorum: 2, among: ['@legal'] })];
    const held = flow({ steps: [pay], rules });
    let { engine, run } = await start(held);
    const legal = { groups: ['legal'] };
    const seen = [];
    for (const answer of [yes('ana'), yes('ana'), yes('ben'), yes('lee', legal), yes('liz', legal)]) {
      expect(held.calls('pay')).toEqual([]);
      seen.push(...run.requests[0].rules);
      run = await decide(engine, run, 'pay', answer);
    }
    expect([run.status, ...seen]).toEqual(['passed', 'ONE', 'PAY', 'PAY', 'LEGAL', 'LEGAL']);
  });

  test('part of a quorum authorises nothing: a no ends the run, and a kickback voids it', async ({ start }) => {
    const steps = [
      step('plan', text),
      ask('side', { target: 'plan', maxKickbacks: 1 }),
      step('go', { needs: ['plan'] }),
    ];
    const held = flow({ steps, rules: [requireHumanBefore('go', { mode: 'suspend', quorum: 2 })] });
    let { engine, run } = await start(held);
    run = await decide(engine, run, 'go', yes('ana'));
    run = await decide(engine, run, 'side', no('again'));
    run = await decide(engine, run, 'go', yes('ben'));
    expect((await decide(engine, run, 'go', no('never', 'cy'))).failures).toMatchObject([{ code: 'rule-violated' }]);
    expect(held.calls('go')).toEqual([]);
  });

  test('a rule that bars the starter needs one, and fails the run if that leaves too few', async ({ open }) => {
    const rules = [human({ id: 'BEN', among: ['ben'] }), human({ among: ['ana'], excludeStarter: true })];
    const held = flow({ steps: [pay], rules });
    const engine = await open(held);
    await refusal(engine.start(held), 'starter-required');
    const run = await engine.start(held, undefined, { by: 'ana' });
    expect((await decide(engine, run, 'pay', yes('ben'))).failures).toMatchObject([{ code: 'unanswerable' }]);
  });

  test('a monitored rule judges the people who said yes', async ({ open }) => {
    const rule = human({ mode: 'block', quorum: 2, among: ['@finance', 'cfo'], excludeStarter: true });
    const [one, two] = [1, 2].map((quorum) =>
      flow({ steps: [ask('first'), ask('sign', { quorum }), pay], rules: [rule] }, {}, { name: `quorum${quorum}` }),
    );
    const engine = await open([one, two]);
    for (const [workflow, answers, status] of [
      [two, [finance('ana'), yes('CFO')], 'passed'],
      [two, [finance('ana'), yes('eve', { groups: ['sales'] })], 'failed'],
      [two, [finance('ana'), finance('Sam')], 'failed'],
      [one, [finance('ana')], 'failed'],
    ]) {
      let run = await decide(engine, await engine.start(workflow, undefined, { by: 'sam' }), 'first', finance('ben'));
      for (const answer of answers) run = await decide(engine, run, 'sign', answer);
      expect(run.status, JSON.stringify(answers)).toBe(status);
    }
  });

  test('a yes that only an escalation let in does not meet a rule that leaves those people out', async ({ open }) => {
    const sign = ask('sign', { approvers: ['@finance'], escalate: { after: '1ms', to: ['@managers'] } });
    const escalating = flow({ steps: [sign, pay], rules: [human({ among: ['@finance'] })] });
    const engine = await open(escalating);
    for (const [answer, kinds] of [
      [finance('ana'), []],
      [yes('kim', { groups: ['managers'] }), ['hold']],
    ]) {
      const run = await engine.start(escalating);
      await past((await asked(engine, run.id, 'sign')).escalation.at);
      expect((await decide(engine, run, 'sign', answer)).requests.map(({ kind }) => kind)).toEqual(kinds);
    }
  });

  test('a kept yes is as strong as it was when it was given', async ({ open }) => {
    const steps = [
      step('plan', text),
      ask('sign', { about: 'plan', keepIfUnchanged: true }),
      check('lint', { target: 'plan', maxKickbacks: 1 }),
      pay,
    ];
    const lint = ({ round }) => (round === 1 ? { approved: false, note: 'again' } : { approved: true });
    const rules = [human({ mode: 'block', among: ['@finance'] })];
    const keeping = flow({ steps, rules }, { plan: inTurn(() => 'the same'), lint });
    const engine = await open(keeping);
    for (const [answer, status] of [
      [finance('ana'), 'passed'],
      [yes('eve'), 'failed'],
    ]) {
      const run = await decide(engine, await engine.start(keeping), 'sign', answer);
      expect(run.status).toBe(status);
      expect(await logged(engine, run.id, 'node-passed')).toContainEqual(expect.objectContaining({ kept: true }));
    }
  });

  test("the yes to another rule's hold does not meet a rule that asks for more", async ({ start }) => {
    const rules = [human(), human({ id: 'ANY', mode: 'warn' }), human({ id: 'TWO', mode: 'warn', quorum: 2 })];
    const { engine, run } = await start(flow({ steps: [pay], rules }));
    await decide(engine, run, 'pay', yes());
    expect((await logged(engine, run.id, 'rule-violated')).map(({ rule }) => rule)).toEqual(['PAY', 'TWO']);
  });

  test('with `every`, a node that was skipped breaks the rule', async ({ open }) => {
    const scan = (label, when) => check(label, { tags: ['scan'], final: true, when });
    const scanned = flow({
      input: z.object({ full: z.boolean() }),
      steps: [scan('secrets'), scan('licences', { 'input.full': true }), pay],
      rules: [requireBefore({ tag: 'scan', every: true }, 'pay', { mode: 'block' })],
    });
    const engine = await open(scanned);
    expect((await engine.start(scanned, { full: true })).status).toBe('passed');
    expect((await engine.start(scanned, { full: false })).failures).toMatchObject([
      { code: 'rule-violated', message: expect.stringContaining('"secrets" and "licences" have passed') },
    ]);
  });
}
