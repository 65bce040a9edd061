// Takes one sample of one contestant, and prints it as JSON. Every contestant checks that it did the work.
import { statSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';

const [name, work, settings] = process.argv.slice(2);
const options = JSON.parse(settings);
const contestant = await (await import(`./contestants/${name}.mjs`)).open(options);

const PHASE_MS = options.phaseMs ?? 1500;

/** Repeats an action for one phase, or once if that takes longer, and gives how many it did in a second. */
async function rate(action) {
  const began = performance.now();
  let done = 0;
  do {
    await action();
    done++;
  } while (performance.now() - began < PHASE_MS);
  return done / ((performance.now() - began) / 1000);
}

/** A first phase warms up the code and takes the write-ahead log to its full size. The second is measured. */
async function warmRate(action, warmUp = action) {
  await rate(warmUp);
  return rate(action);
}

function kilobytesOf(db) {
  new DatabaseSync(db).exec('PRAGMA wal_checkpoint(TRUNCATE)');
  return statSync(db).size / 1000;
}

const SHARED = {
  async chain({ length, together = 1, warmUpLength = 100 }) {
    const [short, run] = [await contestant.chain(warmUpLength), await contestant.chain(length)];
    const all = (action) => () => Promise.all(Array.from({ length: together }, action));
    return { 'steps/s': length * together * (await warmRate(all(run), all(short))) };
  },
  shipIt: async () => ({ 'cycles/s': await warmRate(await contestant.shipIt()) }),
  commits: async () => ({ 'commits/s': await warmRate(contestant.commit) }),
  loop: async ({ length }) => ({ 'turns/s': length * (await warmRate(await contestant.loop(length))) }),
  async list({ length }) {
    const [short, run] = [await contestant.list(100), await contestant.list(length)];
    return { 'items/s': length * (await warmRate(run, short)) };
  },
  async listCost({ length, db }) {
    const [short, run] = [await contestant.list(100), await contestant.list(length)];
    for (let times = 0; times < 10; times++) await short();
    const [memory, bytes, began] = [process.memoryUsage.rss(), kilobytesOf(db), performance.now()];
    await run();
    const ms = performance.now() - began;
    return {
      ms,
      'more MB': (process.resourceUsage().maxRSS * 1024 - memory) / 1e6,
      'more kB': kilobytesOf(db) - bytes,
    };
  },
  async bytes({ length, db, of = 'chain' }) {
    await (await contestant[of](length))();
    await contestant.close();
    return { kB: kilobytesOf(db) };
  },
};

console.log(JSON.stringify(await (SHARED[work] ?? contestant[work])(options)));
await contestant.close();
process.exit(0);
