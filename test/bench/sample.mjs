// Takes one sample of one contestant, and prints it as JSON. Every contestant checks that it did the work.
import { statSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';

const [name, work, settings] = process.argv.slice(2);
const options = JSON.parse(settings);
const contestant = await (await import(`./contestants/${name}.mjs`)).open(options);

async function perSecond(count, action) {
  const began = performance.now();
  await action();
  return count / ((performance.now() - began) / 1000);
}

async function repeat(times, action) {
  for (let done = 0; done < times; done++) await action();
}

/** Each is first warmed up by a thousand steps or so, which also takes its write-ahead log to full size. */
const SHARED = {
  async chain({ length, runs, together }) {
    await repeat(10, await contestant.chain(100));
    const run = await contestant.chain(length);
    const all = () => (together ? Promise.all(Array.from({ length: runs }, run)) : repeat(runs, run));
    return { 'steps/s': await perSecond(length * runs, all) };
  },
  async shipIt() {
    const cycle = await contestant.shipIt();
    await repeat(100, cycle);
    return { 'cycles/s': await perSecond(200, () => repeat(200, cycle)) };
  },
  async commits() {
    await repeat(1000, contestant.commit);
    return { 'commits/s': await perSecond(1000, () => repeat(1000, contestant.commit)) };
  },
  async bytes({ length, db }) {
    await (await contestant.chain(length))();
    await contestant.close();
    new DatabaseSync(db).exec('PRAGMA wal_checkpoint(TRUNCATE)');
    return { kB: statSync(db).size / 1000 };
  },
};

console.log(JSON.stringify(await (SHARED[work] ?? contestant[work])(options)));
await contestant.close();
process.exit(0);
