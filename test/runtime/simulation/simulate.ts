// One seed decides a random workflow, a later version of it, and all that happens to up to three runs. The real engine
// runs as several simulated processes, each through a faulty `Store` on one SQLite database in memory. Time, ids, files
// and signs of life are simulated. What varies:
//
//   workflows  3 to 8 nodes, with conditions, rules, retries, timeouts, suspensions, irreversible steps, artifacts and
//              every option of an approval; an `each` of up to 3 items, waits, declines, undos, `finally`, `onFailure`
//              and `exclusive`; approvers from data that is missing, empty or misspelt; or a step with tools.
//   handlers   throw, say that nothing happened, dawdle, return invalid values, ignore their signals, and give a list
//              that is reordered, longer or shorter in each round.
//   an agent   changes arguments on replay, reuses keys, catches errors, races its calls, goes on after it was let go,
//              or never stops.
//   callers    give duplicate, stale, racing, invalid and unauthorised answers; send early, late and repeated messages;
//              claim, delegate, recall, cancel, abandon, retry, resolve and migrate; and change approved files.
//   processes  die just before or after any commit, stall, shut down, lose their lease while alive, or have a schema
//              with a new default.
//   storage    fills up, fails a commit, reports a failure for one that it kept, applies a write long after it failed,
//              answers slowly, and lists what is out of date.
//   the clock  jumps back by seconds, or forward by up to 61 days.
//
// Then the faults stop, every run must end, and `audit/` judges the logs.

import assert from 'node:assert/strict';
import { LIMITS } from '../../../schemas/values/limits.js';
import { checkExclusion } from './audit/exclusion.js';
import { audit } from './audit/index.js';
import { callersOf } from './callers.js';
import { Cluster } from './cluster.js';
import { withHandlers } from './handlers.js';
import { Universe } from './universe.js';
import { Witness } from './witness.js';
import { randomVersions } from './workflows.js';

const STORM_TURNS = 60;
const CALM_TURNS = 400;

// So that a handler that never stops reaches the limit within a seed.
LIMITS.onces = 20;

/** Plays one seed: faults, then none, until every run has ended. Throws if an invariant is broken. */
export async function simulate(seed, counts, focus = undefined) {
  const universe = new Universe(seed);
  const witness = new Witness(counts);
  const workflows = randomVersions(universe.dice, focus).map((defined) => withHandlers(defined, universe, witness));
  const cluster = new Cluster(universe, witness, workflows);
  universe.onRead = (path) => {
    if (!universe.tampered.has(path)) witness.reads.push({ path, seq: cluster.log(path.split('/')[1]).length });
  };
  const callers = callersOf(cluster);
  try {
    await storm(cluster, callers);
    const runs = await calm(cluster, callers);
    assert.deepEqual(witness.unexpected, [], 'an engine threw what it never should');
    for (const runId of witness.started) assert(cluster.log(runId).length > 0, `the start of ${runId} was lost`);
    for (const run of runs)
      audit(
        run,
        cluster.log(run.id),
        workflows.map(({ manifest }) => manifest),
        witness,
      );
    checkExclusion(
      runs.map(({ id }) => cluster.log(id)),
      workflows[0].manifest,
      witness,
    );
  } catch (error) {
    throw Object.assign(error, {
      manifests: workflows.map(({ manifest }) => manifest),
      logs: witness.runIds.map((id) => cluster.log(id)),
    });
  } finally {
    cluster.database.close();
  }
}

async function storm(cluster, callers) {
  const { universe, witness } = cluster;
  const { dice } = universe;
  const faults = Object.entries({
    kill: () => Object.assign(dice.pick(cluster.living), { isDead: true }),
    stall: () => Object.assign(dice.pick(cluster.living), { stalledUntil: universe.elapsed + dice.below(3000) }),
    shutdown: () => cluster.shutDown(dice.pick(cluster.living)),
    'full disk': () => Object.assign(cluster, { fullUntil: universe.elapsed + dice.below(600) }),
    'clock jump': () =>
      Object.assign(universe, { skew: universe.skew + dice.pick([-2000, -300, 900, 5000, 61 * 86_400_000]) }),
  });
  const size = 2 + dice.below(2);
  const turmoil = dice.pick([0.03, 0.1, 0.25]);
  cluster.risk = dice.pick([0, 0.01, 0.04, 0.12]);
  for (let turn = 0; turn < STORM_TURNS; turn++) {
    while (cluster.living.length < size) cluster.spawn({ works: dice.chance(0.6) });
    if (turn === 0) callers.start();
    dice.weighted(callers.careless)();
    if (dice.chance(turmoil)) {
      const [name, strike] = dice.pick(faults);
      witness.count(name);
      strike();
    }
    await universe.run(dice.pick([0, 10, 100, 300, turn > STORM_TURNS / 2 ? 1000 : 100]));
  }
}

/** Gives the runs as a fresh engine sees them once they have ended, and all calls have returned. */
async function calm(cluster, callers) {
  const { universe, witness } = cluster;
  cluster.risk = 0;
  cluster.spawn({ works: true });
  const isBusy = () =>
    cluster.database.get('SELECT 1 FROM runs WHERE active OR status IN (?, ?)', 'paused', 'running') ||
    cluster.processes.some(({ isDead, calls }) => !isDead && calls.size > 0);
  for (let turn = 0; isBusy(); turn++) {
    assert(turn < CALM_TURNS, 'the runs did not settle once the faults had stopped');
    universe.tampered.clear();
    callers.helpful();
    await universe.run(400);
    callers.impatient();
    callers.attentive();
    await universe.run(50);
  }

  for (const process of cluster.living) cluster.shutDown(process);
  await universe.run(15_000);
  assert(
    cluster.processes.every(({ isDead }) => isDead),
    'an engine did not close',
  );
  assert(!cluster.database.get('SELECT 1 FROM runs WHERE due IS NOT NULL'), 'a timer outlived its run');
  assert(!cluster.database.get('SELECT 1 FROM waiting'), 'a request is still listed');
  const listing = cluster.spawn({ works: false }).engine.runs();
  await universe.run(1000);
  witness.count('seed');
  return listing;
}
