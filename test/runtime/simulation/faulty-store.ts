import { RemandError } from '../../../runtime/errors.js';

/**
 * A store as a network would show it: calls take time and overtake each other, fail before or after they have taken
 * effect, or take effect long after they were given up on. Listings lag, and news of a change comes late.
 */
export function faultyStore(store, { universe, witness, risk, process, release }) {
  const { dice } = universe;
  const isRemote = dice.chance(0.5);
  const travel = () => (isRemote ? universe.sleep(dice.pick([0, 1, 5, 30])) : undefined);
  const failure = (code, what) => {
    witness.count(`store ${what}`);
    return new RemandError(code, what);
  };
  const remote =
    (name) =>
    async (...parameters) => {
      await travel();
      if (dice.chance(risk() / 8)) throw failure('store-unavailable', 'refused a read');
      const result = await store[name](...parameters);
      await travel();
      return result;
    };
  const lagging = (name) => {
    const earlier = new Map();
    return async (query) => {
      const key = JSON.stringify(query);
      if (!earlier.has(key) || !dice.chance(risk())) earlier.set(key, await remote(name)(query));
      return earlier.get(key);
    };
  };

  const watched = new Set();
  const delayed = new Set();
  const releaseIfUnwanted = (runId) => delayed.has(runId) && !watched.has(runId) && release(runId);

  function watch(runId, listener) {
    const stop = store.watch(runId, () => universe.after(isRemote ? dice.below(100) : 0, listener));
    watched.add(runId);
    return () => {
      stop();
      watched.delete(runId);
      releaseIfUnwanted(runId);
    };
  }

  async function append(given) {
    // What is sent is a copy, as it would be on a wire.
    const write = structuredClone(given);
    await travel();
    if (dice.chance(risk() / 4)) throw failure('store-unavailable', 'refused a write');
    if (isRemote && dice.chance(risk() / 4)) {
      const apply = () =>
        process.isClosing ||
        store
          .append(write)
          .catch(() => {})
          .then(() => releaseIfUnwanted(write.runId));
      delayed.add(write.runId);
      universe.after(dice.pick([5, 100, 600]), apply);
      throw failure('outcome-unknown', 'delayed a write');
    }
    const isStored = await store.append(write);
    if (!isStored) witness.count('store conflict');
    await travel();
    if (dice.chance(risk() / 4)) throw failure('outcome-unknown', 'lost a reply');
    return isStored;
  }

  return {
    // A small write limit splits the outcomes that arrive together.
    limits: { ...store.limits, logBytes: 2 ** 40, writeBytes: dice.pick([1, 500, 2 ** 40]) },
    now: store.now,
    newRequestId: () => store.newRequestId(),
    append,
    ...Object.fromEntries(['read', 'manifest', 'findRequests', 'changes'].map((name) => [name, remote(name)])),
    ...Object.fromEntries(['runs', 'requests', 'due'].map((name) => [name, lagging(name)])),
    watch,
    dispatch: (worker) => store.dispatch(worker),
    close: () => store.close(),
  };
}
