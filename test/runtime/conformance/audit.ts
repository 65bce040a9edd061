import { expect } from 'vitest';
import { z } from 'zod';
import { atMost, check, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, reviewed, text, throwing } from '../../support/flows.js';
import { decide, eventually, inTime, no, past, refusal, yes } from './play.js';

export async function rowsOf(engine, filter = undefined) {
  const rows = [];
  for await (const row of engine.audit(filter)) rows.push(row);
  return rows;
}

/** A store's index may trail its logs, so this waits until the run is listed. */
function actsOf(engine, filter = undefined) {
  return eventually(async () => {
    const rows = (await rowsOf(engine, filter)).filter(({ type }) => type !== 'policy');
    expect(rows).not.toEqual([]);
    return rows;
  });
}

const told = (rows) => rows.map(({ type, label, by }) => [type, label, by].filter(Boolean).join(' '));

export function audit(test) {
  test('an export has who was asked what, who answered and how, who was turned away, and the policy', async ({
    start,
  }) => {
    const review = { target: 'write', maxKickbacks: 1, approvers: ['@finance'], excludeStarter: true };
    const steps = [step('write', text), ask('review', review), step('pay', { irreversible: true })];
    const paying = flow({ steps, rules: [requireHumanBefore('pay', { id: 'PAY-1' })] });
    let { engine, run } = await start(paying, undefined, { by: 'sam', id: 'a/b' });
    const finance = { groups: ['finance'] };
    await refusal(engine.answer(run.requests[0].id, yes('sam', finance), { via: 'host' }), 'not-approver');
    run = await decide(engine, run, 'review', no('too much', 'dana', finance));
    await decide(engine, run, 'review', yes('lee', finance));

    const rows = await rowsOf(engine);
    expect(told(rows)).toEqual([
      ...['policy', 'policy review', 'policy pay', 'policy', 'started sam', 'asked review', 'barred review sam'],
      ...['refused review dana', 'asked review', 'approved review lee', 'took-effect pay', 'ended', 'run'],
    ]);
    const of = (type) => rows.filter((row) => row.type === type);
    const [{ manifest }] = await engine.events(run.id);
    expect(new Set(rows.map((row) => row.manifest))).toEqual(new Set([manifest]));
    expect(of('policy')).toMatchObject([
      { workflow: 'flow' },
      { approvers: ['@finance'], quorum: 1, detail: 'approval, not the starter', value: { excludeStarter: true } },
      { detail: 'irreversible step' },
      { rules: ['PAY-1'], detail: `rule (proved): "pay" needs a person's yes first` },
    ]);
    expect(of('barred')).toMatchObject([{ via: 'host', detail: 'started the run' }]);
    const terms = { question: 'Good?', approvers: ['@finance'], barred: ['sam'], quorum: 1, rules: ['PAY-1'] };
    expect([...of('refused'), ...of('approved')]).toMatchObject([
      { ...terms, ...finance, via: 'library', round: 1, subject: { write: 'write 1' }, note: 'too much' },
      { ...terms, ...finance, via: 'library', round: 2, subject: { write: 'write 2' } },
    ]);
    const digests = await engine.digests(run.id);
    expect(of('run')).toMatchObject([{ status: 'passed', ref: `run:a%2Fb:${digests.length}`, digest: digests.at(-1) }]);
  });

  test('it has the other acts of people, and the gates that were passed by', async ({ start, restart }) => {
    const steps = [
      step('write', text),
      check('lint', { target: 'write', maxKickbacks: 1, onExhausted: 'ask' }),
      check('scan', { final: true, when: { 'input.amount': { gt: 5 } } }),
      ask('board', { waiveWhen: { 'input.amount': { lte: 100 } } }),
      step('pay', { irreversible: true }),
      step('notify'),
    ];
    const version = (...more) => ({
      input: z.object({ amount: z.number() }),
      steps: [...steps, ...more],
      rules: [atMost('pay', 0, { id: 'NONE', mode: 'suspend' })],
    });
    const handlers = {
      lint: ({ round }) => ({ approved: round > 2, note: 'red' }),
      pay: throwing('no answer'),
      notify: inTurn(throwing('down'), () => {}),
    };
    let { engine, run } = await start(flow(version(ask('last')), handlers), { amount: 1 });
    run = await decide(engine, run, 'lint', yes('ana'));
    await decide(engine, run, 'pay', yes('ben'));
    await engine.resolve(run.id, 'pay', { by: 'cy', done: true });
    await engine.resume(run.id);
    await engine.retry(run.id, { by: 'di' });
    engine = await restart(engine, flow(version(ask('last'), ask('more')), handlers));
    await engine.migrate(run.id, { by: 'ed' });
    await engine.cancel(run.id, { by: 'flo', note: 'enough' });

    const rows = await actsOf(engine);
    expect(told(rows.filter(({ type }) => !['asked', 'ended', 'closed'].includes(type)))).toEqual([
      ...['started', 'approved lint ana', 'kickback-paid lint ana', 'skipped scan', 'waived board', 'approved pay ben'],
      ...['rule-violated pay ben', 'in-doubt pay', 'resolved pay cy', 'took-effect pay', 'retried di', 'migrated ed'],
      ...['cancelled flo', 'run'],
    ]);
    expect(rows.find(({ type }) => type === 'waived').detail).toBe('waived when input.amount ≤ 100');
    const versions = (await rowsOf(engine)).filter(({ type, label }) => type === 'policy' && label === 'last');
    expect(versions.map(({ manifest }) => manifest)).toEqual([rows[0].manifest, rows.at(-1).manifest]);
  });

  test('a migration that weakens a control has a type of its own, and says how', async ({ start, restart }) => {
    const { engine, run } = await start(reviewed({ quorum: 2 }));
    const later = await restart(engine, reviewed());
    const { changes } = await later.migrate(run.id, { by: 'ed', allowWeaker: true });
    expect(await actsOf(later, { by: 'ed' })).toMatchObject([
      { type: 'migrated-weaker', detail: expect.stringContaining(`weaker: ${changes[0].message}`) },
      { type: 'run' },
    ]);
  });

  test('filters choose rows, and the last row of a run still covers its whole log', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    await past(run.updatedAt);
    await decide(engine, run, 'review', yes('Dana'));
    const all = await actsOf(engine);
    const { at } = all.find(({ type }) => type === 'approved');
    const types = async (filter) =>
      (await rowsOf(engine, filter)).flatMap(({ type }) => (type === 'policy' ? [] : type));
    expect(await types({ since: at })).toEqual(['approved', 'ended', 'run']);
    expect(await types({ until: new Date(at) })).toEqual(['started', 'asked', 'run']);
    expect(await types({ since: at.slice(0, 10), until: at.slice(0, 10), by: 'dana' })).toEqual(['approved', 'run']);
    expect((await rowsOf(engine, { workflow: 'flow', by: ' DANA' })).at(-1)).toEqual(all.at(-1));
    for (const filter of [{ by: 'lee' }, { workflow: 'other' }]) expect(await rowsOf(engine, filter)).toEqual([]);
    for (const filter of [{ since: '01/02/2027' }, { since: at, until: at }, { for: 'dana' }])
      await refusal(rowsOf(engine, filter), 'option-invalid');
  });

  test('an export and a digest fire no timer, and a digest stands when the run goes on', async ({ start }) => {
    const { engine, run, before } = await inTime(async (timeout) => {
      const started = await start(reviewed({ timeout }));
      return { ...started, before: await started.engine.digests(started.run.id) };
    });
    await past(run.requests[0].expiresAt);
    expect((await actsOf(engine)).findLast(({ runId }) => runId === run.id)).toMatchObject({ status: 'paused' });
    expect(await engine.digests(run.id)).toEqual(before);
    expect((await engine.get(run.id)).status).toBe('failed');
    const after = await engine.digests(run.id);
    expect([after.length > before.length, after.slice(0, before.length)]).toEqual([true, before]);
    await refusal(engine.digests('none'), 'run-unknown');
  });

  test('an engine that takes the digest of a run that it drives still hears of answers', async ({ open, latch }) => {
    const { released, release } = latch();
    const steps = [step('slow', { needs: [] }), ask('review', { needs: [] }), step('next', { needs: ['review'] })];
    const busy = flow(steps, { slow: () => released, next: () => release() });
    const [engine, other] = [await open(busy), await open(busy)];
    const driving = engine.start(busy, undefined, { id: 'one' });
    const id = await eventually(async () => (await other.get('one')).requests[0].id);
    await other.answer(id, yes());
    await engine.digests('one');
    expect((await driving).status).toBe('passed');
  });
}
