import { describe, expect, test } from 'vitest';
import type { Store } from '../../../runtime/engine/store.js';
import { eventually, refusal } from '../conformance/play.js';

export interface Adapter {
  /** Makes an empty store that no other test can see. Each `open` plays an engine of its own. */
  createStore(): Promise<{ open(): Promise<Store>; dispose?(): Promise<void> | void }>;
  /** Not so for a store that lets runs expire by itself. */
  prunes?: boolean;
}

const INDEX = {
  workflow: 'flow',
  fingerprint: 'one',
  status: 'running',
  needsDriver: false,
  due: undefined,
  isOver: false,
};
const STARTED_AT = new Date().toISOString();

/** A write of so many events. A store knows no rule of the language, so they need not make sense. */
function write(runId, seq, count, { index = {}, ...more } = {}) {
  const at = new Date().toISOString();
  return {
    runId,
    seq,
    events: Array.from({ length: count }, (_, offset) => ({ seq: seq + offset + 1, at, type: 'run-passed' })),
    manifests: new Map(),
    lease: 'release',
    index: { ...INDEX, startedAt: STARTED_AT, ...index },
    requests: [],
    isListedChange: true,
    isStarved: false,
    ...more,
  };
}

function request(id, more = {}) {
  return {
    id,
    label: 'review',
    kind: 'approval',
    openedAt: new Date().toISOString(),
    isOpen: true,
    excluded: [],
    ...more,
  };
}

function taker(store, more) {
  const versions = () => [{ workflow: 'flow', fingerprint: 'one' }];
  return store.dispatch({
    versions,
    room: () => 10,
    drive: async () => false,
    tick: async () => false,
    failed() {},
    ...more,
  });
}

const seqsOf = (tail) => tail.events.map(({ seq }) => seq);
const idsOf = (items) => items.map(({ id }) => id);

/** Registers the tests that every `Store` must pass. */
export function storeConformance(adapter: Adapter) {
  const withStores = (name, body) =>
    test(name, async ({ onTestFinished }) => {
      const made = await adapter.createStore();
      const stores = new Set([await made.open(), await made.open()]);
      const close = (store) => stores.delete(store) && store.close();
      onTestFinished(async () => {
        for (const store of stores) await close(store);
        await made.dispose?.();
      });
      await body(...stores, close);
    });

  describe('a store', () => {
    withStores('appends only at the expected seq, and reads from any', async (one, two) => {
      expect(await one.read('run', 0)).toBeUndefined();
      expect(await one.append(write('run', 0, 2))).toBe(true);
      expect(await two.append(write('run', 0, 1))).toBe(false);
      const { identity } = await two.read('run', 0);
      for (const seq of [1, 3]) expect(await two.append(write('run', seq, 1, { identity }))).toBe(false);
      expect(await two.append(write('run', 2, 2, { identity }))).toBe(true);
      expect(seqsOf(await one.read('run', 0))).toEqual([1, 2, 3, 4]);
      expect(await one.read('run', 3)).toMatchObject({ identity, events: [{ seq: 4 }], isIndexed: true });
      expect(seqsOf(await one.read('run', 4))).toEqual([]);
    });

    withStores('takes one of two appends that race', async (one, two) => {
      for (let seq = 0; seq < 5; seq++) {
        await Promise.all([one.read('run', 0), two.read('run', 0)]);
        const results = await Promise.all([one.append(write('run', seq, 1)), two.append(write('run', seq, 1))]);
        expect(results.toSorted()).toEqual([false, true]);
      }
      expect(seqsOf(await two.read('run', 0))).toEqual([1, 2, 3, 4, 5]);
    });

    withStores('gives back events and manifests as they were, also for a run that is over', async (one, two) => {
      const manifest = { name: 'flow', text: 'a\u0000b\ud800', list: [0, '', false, null] };
      const first = write('run', 0, 1, {
        manifests: new Map([['digest', manifest]]),
        index: { status: 'passed', isOver: true },
      });
      Object.assign(first.events[0], { output: manifest });
      await one.append(first);
      const { events, identity } = await two.read('run', 0);
      expect(events).toEqual(first.events);
      expect(await two.manifest('run', 'digest')).toEqual(manifest);
      expect(await two.manifest('run', 'other')).toBeUndefined();
      expect(await two.append(write('run', 1, 1, { identity, index: first.index }))).toBe(true);
      expect(seqsOf(await one.read('run', 0))).toEqual([1, 2]);
    });

    withStores('gives a lease to one engine, and lets others append without it', async (one, two, close) => {
      const hold = { lease: 'hold', index: { needsDriver: true } };
      await one.append(write('run', 0, 1, hold));
      expect((await one.read('run', 0)).isLeased).toBe(false);
      expect((await two.read('run', 0)).isLeased).toBe(true);
      expect(await two.append(write('run', 1, 1, hold))).toBe(false);
      expect(await two.append(write('run', 1, 1, { index: hold.index }))).toBe(true);
      expect((await two.read('run', 2)).isLeased).toBe(true);
      await one.read('run', 1);
      expect(await one.append(write('run', 2, 0))).toBe(true);
      await two.read('run', 2);
      expect(await two.append(write('run', 2, 0, hold))).toBe(true);
      await close(two);
      await eventually(async () => expect((await one.read('run', 2)).isLeased).toBe(false));
    });

    withStores("tells a watcher of another engine's append", async (one, two) => {
      await one.append(write('run', 0, 1));
      await two.read('run', 0);
      let heard = 0;
      const stop = two.watch('run', () => heard++);
      const before = heard;
      await one.append(write('run', 1, 1));
      await eventually(() => expect(heard).toBeGreaterThan(before));
      stop();
    });

    withStores('lets a writer that keeps losing have its turn', async (one, two) => {
      await one.append(write('run', 0, 1));
      const length = async (store) => (await store.read('run', 0)).events.length;
      let isDone = false;
      const busy = (async () => {
        for (let seq = 1; !isDone; await new Promise(setImmediate))
          seq = (await one.append(write('run', seq, 1))) ? seq + 1 : await length(one);
      })();
      // It is slow to decide, so the busy one has always written by then.
      let isStored = false;
      for (let tries = 0; !isStored && tries < 50; tries++) {
        const seq = await length(two);
        await new Promise((resolve) => setTimeout(resolve, 100));
        isStored = await two.append(write('run', seq, 1, { isStarved: tries > 0 }));
      }
      isDone = true;
      await busy;
      expect(isStored).toBe(true);
    });

    withStores('lists runs newest first, and says which have changed', async (one, two) => {
      let { cursor } = await two.changes();
      for (const [id, index] of Object.entries({
        a: {},
        b: { workflow: 'other', starter: 'sam' },
        c: { status: 'paused' },
      })) {
        await one.append(write(id, 0, 1, { index: { ...index, startedAt: new Date().toISOString() } }));
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      await eventually(async () => expect(idsOf(await two.runs({ limit: 10 }))).toEqual(['c', 'b', 'a']));
      await two.read('c', 0);
      expect(idsOf(await two.runs({ limit: 1, after: 'c' }))).toEqual(['b']);
      expect(await two.runs({ limit: 10, workflow: 'other' })).toMatchObject([
        { id: 'b', workflow: 'other', fingerprint: 'one' },
      ]);
      expect(idsOf(await two.runs({ limit: 10, status: 'paused' }))).toEqual(['c']);
      expect(idsOf(await two.runs({ limit: 10, starter: 'sam' }))).toEqual(['b']);
      const changed = new Set();
      await eventually(async () => {
        const page = await two.changes(cursor);
        ({ cursor } = page);
        for (const id of page.runIds) changed.add(id);
        expect([...changed].sort()).toEqual(['a', 'b', 'c']);
      });
    });

    withStores('lists open requests oldest first for those they wait for, and finds closed ones', async (one, two) => {
      const terms = { a: {}, b: { audience: ['dana'] }, c: { audience: ['@ops'], excluded: ['dana'] } };
      const opened = {};
      for (const [runId, more] of Object.entries(terms)) {
        opened[runId] = request(one.newRequestId(runId), more);
        await one.append(write(runId, 0, 1, { requests: [opened[runId]], index: { status: 'paused' } }));
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      const lists = (query, runIds) =>
        eventually(async () =>
          expect((await two.requests({ limit: 10, ...query })).map(({ runId }) => runId)).toEqual(runIds),
        );
      await lists({}, ['a', 'b', 'c']);
      await lists({ after: { ...opened.a, runId: 'a' }, limit: 1 }, ['b']);
      await lists({ person: { name: 'dana', keys: ['dana', '@ops'] } }, ['a', 'b']);
      const lee = { person: { name: 'lee', keys: ['lee', '@ops'] } };
      await lists(lee, ['a', 'c']);
      await one.append(write('b', 1, 1, { requests: [{ ...opened.b, audience: ['dana', 'lee'] }] }));
      await one.append(write('a', 1, 1, { requests: [{ ...opened.a, isOpen: false }] }));
      await lists(lee, ['b', 'c']);
      expect(await two.findRequests(opened.a.id)).toEqual([{ id: opened.a.id, runId: 'a' }]);
      await eventually(async () =>
        expect(idsOf(await two.findRequests(opened.b.id.slice(0, 6)))).toContain(opened.b.id),
      );
    });

    withStores('hands a worker the free runs of its versions, and the due runs of any', async (one, two) => {
      const active = { needsDriver: true };
      await one.append(write('leased', 0, 1, { index: active, lease: 'hold' }));
      await one.append(write('foreign', 0, 1, { index: { ...active, fingerprint: 'two' } }));
      await one.append(write('later', 0, 1, { index: { due: one.now() + 3_600_000 } }));
      await one.append(write('due', 0, 1, { index: { due: one.now() + 200, fingerprint: 'two' } }));
      await one.append(write('free', 0, 1, { index: active }));
      const [driven, ticked] = [new Set(), new Set()];
      const note = (set) => async (runId) => !set.add(runId);
      const dispatch = taker(two, { drive: note(driven), tick: note(ticked) });
      await eventually(() => expect([[...driven], [...ticked]]).toEqual([['free'], ['due']]));
      await eventually(async () => expect(await one.due()).toEqual(['due']));
      await one.append(write('leased', 1, 0, { index: active }));
      await eventually(() => expect([...driven]).toEqual(['free', 'leased']));
      await dispatch.stop();
    });
  });

  describe('the queue of an exclusive key', () => {
    const waiting = (key = 'key') => ({ index: { status: 'paused', queue: { key, isWaiting: true } } });
    const holding = { index: { queue: { key: 'key', isWaiting: false } } };
    const over = { index: { ...holding.index, status: 'passed', isOver: true } };
    const headsOf = (store, ...ids) => Promise.all(ids.map(async (id) => (await store.read(id, 0)).queueHead));

    withStores('keeps its runs in order until each is over, apart from other keys', async (one, two) => {
      for (const id of ['z', 'y', 'x', 'w']) await one.append(write(id, 0, 1, waiting()));
      await one.append(write('other', 0, 1, waiting('other')));
      expect(await headsOf(two, 'z', 'y', 'w', 'other')).toEqual(['z', 'z', 'z', 'other']);
      await two.append(write('z', 1, 1, holding));
      // Neither a write to a run that waits nor a failure that can be retried moves anyone.
      await two.append(write('y', 1, 1, waiting()));
      await two.append(write('z', 2, 1, { index: { ...holding.index, status: 'failed' } }));
      expect(await headsOf(one, 'z', 'y', 'x')).toEqual([undefined, 'z', 'z']);
      await one.append(write('x', 1, 1, over));
      expect(await headsOf(two, 'y', 'w')).toEqual(['z', 'z']);
      await one.append(write('z', 3, 1, over));
      expect(await headsOf(two, 'y', 'w')).toEqual(['y', 'y']);
      await two.append(write('y', 2, 1, over));
      // A run that is over still takes appends, and does not join again.
      await one.append(write('z', 4, 1, over));
      expect(await headsOf(one, 'w')).toEqual(['w']);
      await one.append(write('w', 1, 1, over));
      await two.append(write('v', 0, 1, waiting()));
      expect(await headsOf(one, 'v')).toEqual(['v']);
    });

    withStores('has one head, however starts and an ending race', async (one, two) => {
      let ending = Promise.resolve(true);
      for (let round = 0; round < 4; round++) {
        const ids = [0, 1, 2].map((run) => `run-${round}-${run}`);
        const starts = ids.map((id, run) => [one, two][run % 2].append(write(id, 0, 1, waiting())));
        const [heads] = await Promise.all([
          Promise.all(starts)
            .then(() => ending)
            .then(() => headsOf(one, ...ids)),
          ending,
        ]);
        expect(heads).toEqual(ids.map(() => heads[0]));
        expect(ids).toContain(heads[0]);
        for (const id of ids) if (id !== heads[0]) await one.append(write(id, 1, 1, over));
        ending = one.append(write(heads[0], 1, 1, over));
      }
      await ending;
    });

    withStores('makes only its first run due, and only until that has begun', async (one, two) => {
      for (const id of ['a', 'b', 'c']) await one.append(write(id, 0, 1, waiting()));
      await eventually(async () => expect(await two.due()).toEqual(['a']));
      await one.append(write('a', 1, 1, holding));
      await eventually(async () => expect(await two.due()).toEqual([]));
      const ticked = new Set();
      const dispatch = taker(two, { tick: async (runId) => !ticked.add(runId) });
      await one.append(write('a', 2, 1, over));
      await eventually(() => expect([...ticked]).toEqual(['b']));
      await dispatch.stop();
      await one.append(write('b', 1, 1, waiting()));
      await eventually(async () => expect(await two.due()).toEqual(['b']));
    });
  });

  if (!adapter.prunes) return;
  describe('a store that prunes', () => {
    const over = { index: { status: 'passed', isOver: true } };
    const removal = (id, length, requestIds = []) => ({
      run: { id, workflow: 'flow', status: 'passed', endedAt: STARTED_AT, seq: length },
      length,
      requestIds,
    });

    withStores('offers the runs that have stopped, and removes one only if its log has not grown', async (one, two) => {
      for (const id of ['a', 'grown']) await one.append(write(id, 0, 2, over));
      await one.append(write('paused', 0, 1, { index: { status: 'paused' } }));
      const candidates = async (before) => {
        const ids = [];
        for await (const batch of two.pruner.candidates(before)) ids.push(...batch);
        return ids;
      };
      expect([await candidates(0), await candidates(Date.now() + 60_000)]).toEqual([[], ['a', 'grown']]);
      await one.append(write('grown', 2, 1, over));
      for (const count of [1, 0]) expect(await two.pruner.remove([removal('a', 2), removal('grown', 2)])).toBe(count);
      expect(idsOf(await one.runs({ limit: 10 }))).toEqual(['paused', 'grown']);
    });

    withStores('takes no append for a pruned run, and still finds its requests', async (one, two) => {
      const closed = request(one.newRequestId('run'), { isOpen: false });
      await one.append(write('run', 0, 1, { ...over, requests: [closed] }));
      await two.read('run', 0);
      await two.pruner.remove([removal('run', 1, [closed.id])]);
      for (const store of [one, two]) {
        for (const seq of [1, 0]) expect(await store.append(write('run', seq, 1))).toBe(false);
        await refusal(store.read('run', 0), 'run-pruned');
        expect(await store.findRequests(closed.id)).toEqual([{ id: closed.id, runId: 'run' }]);
      }
    });

    withStores('takes no first append that races a removal', async (one, two) => {
      for (let round = 0; round < 10; round++) {
        await one.append(write(`run-${round}`, 0, 1, over));
        const racing = [two.pruner.remove([removal(`run-${round}`, 1)]), one.append(write(`run-${round}`, 0, 1))];
        expect(await Promise.all(racing)).toEqual([1, false]);
      }
    });

    withStores('lists pruned runs in the order of their pruning', async (one, two) => {
      expect(await two.pruner.lastPosition()).toBe(0);
      for (const id of ['a', 'b', 'c']) await one.append(write(id, 0, 1, over));
      await one.pruner.remove([removal('b', 1), removal('c', 1)]);
      await two.pruner.remove([removal('a', 1)]);
      const [first] = await two.pruner.prunedAfter(0, 1);
      expect(first.run).toEqual(removal('b', 1).run);
      const rest = await two.pruner.prunedAfter(first.position, 10);
      expect(rest.map(({ run }) => run.id)).toEqual(['c', 'a']);
      expect(await one.pruner.lastPosition()).toBe(rest[1].position);
    });

    withStores('drops the manifests that no event names, and none that an append names meanwhile', async (one, two) => {
      const naming = (runId, seq, digest) => {
        const named = write(runId, seq, 1, { ...over, manifests: new Map([[digest, { digest }]]) });
        Object.assign(named.events[0], { manifest: digest });
        return one.append(named);
      };
      for (const [seq, digest] of ['first', 'second'].entries()) await naming('stays', seq, digest);
      for (const [seq, digest] of ['first', 'own'].entries()) await naming('goes', seq, digest);
      await two.pruner.remove([removal('goes', 2)]);
      await two.pruner.reclaim();
      const stored = await Promise.all(['first', 'second', 'own'].map((digest) => two.manifest('stays', digest)));
      expect(stored).toEqual([{ digest: 'first' }, { digest: 'second' }, undefined]);
      for (let round = 0; round < 10; round++) {
        await naming(`old-${round}`, 0, `raced-${round}`);
        await two.pruner.remove([removal(`old-${round}`, 1)]);
        await Promise.all([two.pruner.reclaim(), naming('stays', 2 + round, `raced-${round}`)]);
        expect(await two.manifest('stays', `raced-${round}`)).toBeDefined();
      }
    });
  });
}
