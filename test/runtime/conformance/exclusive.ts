import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, throwing } from '../../support/flows.js';
import { asked, decide, eventually, logged, no, reaches, refusal, yes } from './play.js';

const input = z.object({ tag: z.string().optional() });
const V1 = { tag: 'v1' };

function releasing(handlers = {}, options = {}, more = {}) {
  const steps = [step('build'), ask('approve', { final: 'decline' })];
  return flow({ input, exclusive: 'input.tag', steps, ...options }, handlers, more);
}

async function startAll(engine, workflow, ids, given = V1) {
  const runs = [];
  for (const id of ids) runs.push(await engine.start(workflow, given, { id }));
  return runs;
}

const built = (workflow) => workflow.calls('build').map(({ runId }) => runId);

export function exclusive(test) {
  test('runs of one key wait in order and say for which run, and other keys do not wait', async ({ open }) => {
    const release = releasing();
    const engine = await open(release);
    const [z, y, x] = await startAll(engine, release, ['z', 'y', 'x']);
    expect(z.queued).toBeUndefined();
    for (const run of [y, x, await engine.start(release, V1, { id: 'x' }), await engine.resume('x')])
      expect(run).toMatchObject({ status: 'paused', requests: [], queued: { key: 'v1', behind: 'z' } });
    await engine.start(release, { tag: 'v2' }, { id: 'other' });
    expect(built(release)).toEqual(['z', 'other']);
    await decide(engine, z, 'approve', yes());
    expect((await engine.resume('x')).queued.behind).toBe('y');
    await decide(engine, await engine.resume('y'), 'approve', no('not this one'));
    expect((await engine.resume('x')).queued).toBeUndefined();
    expect(built(release)).toEqual(['z', 'other', 'y', 'x']);
  });

  test('a key is held across versions, and is nothing to another workflow', async ({ open }) => {
    const [old, other] = [releasing(), releasing({}, {}, { name: 'other' })];
    const current = releasing({}, { steps: [step('build'), step('sign')] });
    const [before, after] = [await open(old), await open([current, other])];
    await before.start(old, V1, { id: 'old' });
    expect((await after.start(current, V1, { id: 'new' })).queued.behind).toBe('old');
    expect((await after.start(other, V1)).queued).toBeUndefined();
    await before.cancel('old');
    expect((await after.resume('new')).status).toBe('passed');
  });

  test('a run that failed keeps its key until it is retried or cancelled', async ({ open }) => {
    const broken = throwing('no disk');
    const release = releasing(
      {
        build: inTurn(
          broken,
          () => {},
          broken,
          () => {},
        ),
      },
      { steps: [step('build')] },
    );
    const engine = await open(release);
    const [a, b] = await startAll(engine, release, ['a', 'b', 'c']);
    expect([a.status, b.queued.behind]).toEqual(['failed', 'a']);
    await engine.retry('a');
    expect((await engine.resume('a')).status).toBe('passed');
    expect((await engine.resume('b')).status).toBe('failed');
    expect((await engine.resume('c')).queued.behind).toBe('b');
    await engine.cancel('b');
    expect((await engine.resume('c')).status).toBe('passed');
  });

  test('a cancelled run keeps its key through its finally steps, and one that waited runs none', async ({ open }) => {
    const release = releasing({}, { finally: [step('unlock')] });
    const engine = await open(release);
    await startAll(engine, release, ['a', 'b', 'c']);
    await engine.cancel('b');
    expect((await engine.resume('b')).status).toBe('cancelled');
    expect((await engine.cancel('a')).ending).toBe('cancelled');
    expect((await engine.resume('c')).queued.behind).toBe('a');
    await engine.resume('a');
    await engine.resume('c');
    expect([built(release), release.calls('unlock').map(({ runId }) => runId)]).toEqual([['a', 'c'], ['a']]);
  });

  test('a cancelled run keeps its key while an irreversible step still runs', async ({ open, latch }) => {
    const { released, release } = latch();
    const publishing = flow(
      { exclusive: true, steps: [step('publish', { irreversible: true })] },
      { publish: () => released },
    );
    const [engine, other] = [await open(publishing), await open(publishing)];
    const first = engine.start(publishing, undefined, { id: 'a' });
    await eventually(() => expect(publishing.calls('publish')).toHaveLength(1));
    await other.cancel('a');
    expect((await other.start(publishing, undefined, { id: 'b' })).queued).toEqual({ behind: 'a' });
    release();
    await first;
    await eventually(async () => expect((await other.resume('b')).status).toBe('passed'));
  });

  test('a start without its key is refused, and holds up no other', async ({ open }) => {
    const release = releasing();
    const engine = await open(release);
    expect((await refusal(engine.start(release, {}, { id: 'a' }), 'input-invalid')).message).toContain('input.tag');
    expect((await engine.start(release, V1, { id: 'a' })).requests).toHaveLength(1);
  });

  test('a worker begins the next run when the holder ends elsewhere', async ({ open }) => {
    const release = releasing();
    const [door, worker] = [await open(release), await open(release)];
    await startAll(door, release, ['a', 'b', 'c']);
    const working = worker.work();
    await door.cancel('a');
    // Reading a run would itself begin it.
    await eventually(() => expect(built(release)).toEqual(['a', 'b']));
    await door.answer((await asked(door, 'b', 'approve')).id, yes());
    await eventually(() => expect(built(release)).toEqual(['a', 'b', 'c']));
    await Promise.all([worker.close(), working]);
  });

  test('two runs never hold one key, when several engines start and work at once', async ({ open }) => {
    const order = [];
    const note = ({ runId }) => void order.push(runId);
    const release = releasing({ build: note, unlock: note }, { steps: [step('build')], finally: [step('unlock')] });
    const engines = [await open(release), await open(release), await open(release)];
    const working = engines.map((engine) => engine.work());
    const ids = Array.from({ length: 9 }, (_, run) => `run-${run}`);
    await Promise.all(ids.map((id, run) => engines[run % 3].start(release, V1, { id })));
    await eventually(() => expect(order).toHaveLength(2 * ids.length));
    expect(order).toEqual([...new Set(order)].flatMap((id) => [id, id]));
    for (const id of ids) {
      await reaches(engines[0], id, 'passed');
      expect(await logged(engines[0], id, 'run-dequeued')).toHaveLength(1);
    }
    await Promise.all([...engines.map((engine) => engine.close()), ...working]);
  });

  test('a cancelled run keeps its key until its running step has stopped', async ({ open, latch }) => {
    const { released, release: finish } = latch();
    const release = releasing({
      build: inTurn(
        () => released,
        () => {},
      ),
    });
    const engine = await open(release);
    const driving = engine.start(release, V1, { id: 'first' });
    await eventually(() => expect(built(release)).toEqual(['first']));
    await engine.start(release, V1, { id: 'second' });
    expect(await engine.cancel('first')).toMatchObject({ status: 'running', ending: 'cancelled' });
    finish();
    expect((await driving).status).toBe('cancelled');
    expect((await engine.resume('second')).requests).toHaveLength(1);
  });
}
