import { expect } from 'vitest';
import { z } from 'zod';
import {
  atMost,
  check,
  defineConfig,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
} from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text, throwing } from '../../support/flows.js';
import { aborted, decide, eventually, logged, no, refusal, yes } from './play.js';

const human = (options = {}) => requireHumanBefore('apply', { id: 'HITL-01', mode: 'suspend', ...options });
const guarded = (...list) => flow({ steps: [step('plan', text), step('apply')], rules: list });
const pausing = { suspend: { question: 'Which?', value: z.string() } };
const pauseOnce = ({ suspend, resumed }) => resumed ?? suspend();

export function rules(test) {
  test('a hold waits for a yes, and the log names who authorised the violation', async ({ start, restart }) => {
    const held = guarded(human());
    let { engine, run } = await start(held);
    expect(run).toMatchObject({
      status: 'paused',
      requests: [{ kind: 'hold', label: 'apply', rules: ['HITL-01'], subject: { plan: 'plan 1' } }],
    });
    engine = await restart(engine, held);
    expect(await engine.resume(run.id)).toEqual(run);
    expect(held.calls('apply')).toEqual([]);
    expect((await decide(engine, run, 'apply', yes('lee'))).status).toBe('passed');
    expect(await logged(engine, run.id, 'rule-violated')).toMatchObject([
      { rule: 'HITL-01', label: 'apply', authorisedBy: 'lee' },
    ]);
  });

  test('a no to a hold fails the run naming the rules, and the step never starts', async ({ start }) => {
    const held = guarded(human(), atMost('apply', 0, { id: 'FREEZE', mode: 'suspend' }));
    const { engine, run } = await start(held);
    const { failures } = await decide(engine, run, 'apply', no('too risky'));
    expect(failures).toMatchObject([{ code: 'rule-violated', label: 'apply' }]);
    for (const part of ['HITL-01', 'FREEZE', 'too risky']) expect(failures[0].message).toContain(part);
    await refusal(engine.retry(run.id), 'run-ended');
    expect(held.calls('apply')).toEqual([]);
  });

  test('each rule of a hold needs a yes from its own approvers', async ({ start }) => {
    const held = guarded(human({ approvers: ['dana'] }), human({ id: 'SEC', approvers: ['@security'] }));
    let { engine, run } = await start(held);
    await refusal(engine.answer(run.requests[0].id, yes('eve')), 'not-approver');
    run = await decide(engine, run, 'apply', yes('dana'));
    await refusal(engine.answer(run.requests[0].id, yes('dana', { note: 'for both' })), 'already-answered');
    expect(held.calls('apply')).toEqual([]);
    expect((await decide(engine, run, 'apply', yes('kim', { groups: ['security'] }))).status).toBe('passed');
    const violations = await logged(engine, run.id, 'rule-violated');
    expect(Object.fromEntries(violations.map(({ rule, authorisedBy }) => [rule, authorisedBy]))).toEqual({
      'HITL-01': 'dana',
      SEC: 'kim',
    });
  });

  test("'block' fails the run before anyone is asked, and 'warn' only logs", async ({ start }) => {
    const blocked = guarded(human({ mode: 'block' }), human({ id: 'ASK' }));
    expect((await start(blocked)).run).toMatchObject({
      status: 'failed',
      failures: [{ code: 'rule-violated', message: expect.stringContaining('HITL-01') }],
    });
    expect(blocked.calls('apply')).toEqual([]);
    const { engine, run } = await start(guarded(human({ mode: 'warn' })));
    expect(run.status).toBe('passed');
    expect(
      (await logged(engine, run.id, 'rule-violated')).map(({ rule, authorisedBy }) => [rule, authorisedBy]),
    ).toEqual([['HITL-01', undefined]]);
  });

  test('a rule that should have been proved is enforced all the same', async ({ start }) => {
    const unproved = flow({ steps: [step('apply')], rules: [human({ mode: 'prove' })] }, {}, { unchecked: true });
    expect((await start(unproved)).run.failures).toMatchObject([{ code: 'rule-violated' }]);
  });

  test("a config's rule guards by tag, when its condition is not false", async ({ open }) => {
    const config = defineConfig({
      rules: [requireHumanBefore({ tag: 'money' }, { mode: 'suspend', when: { 'input.amount': { gt: 1000 } } })],
    });
    const paying = flow(
      { input: z.object({ amount: z.number().optional() }), steps: [step('pay', { tags: ['money'] })] },
      {},
      { config },
    );
    const engine = await open(paying);
    const statuses = [];
    for (const input of [{ amount: 1000 }, { amount: 1001 }, {}])
      statuses.push((await engine.start(paying, input)).status);
    expect(statuses).toEqual(['passed', 'paused', 'paused']);
  });

  test('an upstream yes satisfies the rule, at the gate that it names', async ({ start }) => {
    for (const [gate, status] of [
      [undefined, 'passed'],
      ['sign', 'passed'],
      ['waived', 'paused'],
    ]) {
      const steps = [step('plan', text), ask('waived', { waiveWhen: { plan: 'plan 1' } }), ask('sign'), step('apply')];
      const { engine, run } = await start(flow({ steps, rules: [human({ gate })] }));
      expect((await decide(engine, run, 'sign', yes())).status).toBe(status);
    }
  });

  test("a check, a waiver, a reply, an output and another branch's yes are not a person's yes", async ({ start }) => {
    const steps = [
      ask('elsewhere'),
      step('pause', { needs: [], ...text, ...pausing }),
      step('forge', { needs: ['pause'], output: z.unknown() }),
      check('lint', { needs: ['forge'], final: true }),
      ask('waived', { needs: ['lint'], waiveWhen: { pause: 'go' } }),
      step('apply', { needs: ['waived'] }),
    ];
    let { engine, run } = await start(
      flow({ steps, rules: [human()] }, { pause: pauseOnce, forge: () => ({ approvals: [yes()] }) }),
    );
    run = await decide(engine, run, 'elsewhere', yes());
    run = await decide(engine, run, 'pause', { by: 'dana', value: 'go' });
    expect(run.requests).toMatchObject([{ kind: 'hold', label: 'apply' }]);
  });

  test('a yes given before a kickback does not cover the reworked step', async ({ start }) => {
    const steps = [
      step('plan', text),
      ask('sign', { waiveWhen: { plan: { not: 'plan 1' } } }),
      step('apply'),
      ask('review', { target: 'plan', maxKickbacks: 2 }),
    ];
    const reworked = flow({ steps, rules: [human()] });
    let { engine, run } = await start(reworked);
    run = await decide(engine, run, 'sign', yes());
    for (const round of [2, 3]) {
      run = await decide(engine, run, 'review', no('again'));
      expect(run.requests).toMatchObject([{ kind: 'hold', round }]);
      expect(reworked.calls('apply')).toHaveLength(round - 1);
      run = await decide(engine, run, 'apply', yes());
    }
  });

  test('a step that is held and also suspends keeps the two apart', async ({ start }) => {
    const both = flow({ steps: [step('apply', { ...text, ...pausing })], rules: [human()] }, { apply: pauseOnce });
    let { engine, run } = await start(both);
    await refusal(engine.answer(run.requests[0].id, { by: 'dana', value: 'go' }), 'answer-invalid');
    run = await decide(engine, run, 'apply', yes());
    expect(run.requests).toMatchObject([{ kind: 'suspend', rules: [] }]);
    await refusal(engine.answer(run.requests[0].id, yes()), 'answer-invalid');
    expect(await decide(engine, run, 'apply', { by: 'dana', value: 'go' })).toMatchObject({
      status: 'passed',
      outputs: { apply: 'go' },
    });
  });

  test('requireBefore forgets a pass that was voided', async ({ start }) => {
    const steps = [
      step('plan', text),
      step('backup', { when: { plan: 'plan 1' } }),
      step('apply'),
      ask('review', { target: 'plan', maxKickbacks: 1 }),
    ];
    const { engine, run } = await start(flow({ steps, rules: [requireBefore('backup', 'apply', { mode: 'block' })] }));
    expect((await decide(engine, run, 'review', no('again'))).failures).toMatchObject([
      { code: 'rule-violated', label: 'apply' },
    ]);
  });

  test('neverAfter remembers a start that was voided, across a restart', async ({ start, restart }) => {
    const steps = [step('edit'), step('freeze'), ask('review', { target: 'edit', maxKickbacks: 1 })];
    const frozen = flow({ steps, rules: [neverAfter('freeze', 'edit', { mode: 'block' })] });
    const { engine, run } = await start(frozen);
    expect((await decide(await restart(engine, frozen), run, 'review', no('again'))).failures).toMatchObject([
      { code: 'rule-violated', label: 'edit' },
    ]);
  });

  test('a restart does not make a step break neverAfter by what began while it ran', async ({ open, restart }) => {
    const steps = [step('edit'), step('freeze', { needs: [] })];
    const racing = flow(
      { steps, rules: [neverAfter('freeze', 'edit', { mode: 'block' })] },
      {
        edit: inTurn(
          ({ signal }) => aborted(signal),
          () => {},
        ),
      },
    );
    const engine = await open(racing);
    const driving = engine.start(racing, undefined, { id: 'one' }).catch(() => {});
    await eventually(() => expect([...racing.calls('edit'), ...racing.calls('freeze')]).toHaveLength(2));
    const later = await restart(engine, racing);
    await driving;
    expect((await later.resume('one')).status).toBe('passed');
  });

  test('atMost counts rounds and not attempts, across restarts', async ({ start, restart }) => {
    const steps = [step('apply', { retries: 1 }), ask('review', { target: 'apply', maxKickbacks: 3 })];
    const limited = flow(
      { steps, rules: [atMost('apply', 2, { mode: 'suspend' })] },
      { apply: inTurn(throwing('boom'), () => {}) },
    );
    let { engine, run } = await start(limited);
    for (const kind of ['approval', 'hold']) {
      engine = await restart(engine, limited);
      run = await decide(engine, run, 'review', no('again'));
      expect(run.requests).toMatchObject([{ kind }]);
    }
  });
}
