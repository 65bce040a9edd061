// Usage: npm run bench [-- [--samples N] name of a comparison ...]
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { hasPostgres } from '../runtime/postgres/cluster.mjs';
import { COMPARISONS } from './comparisons.mjs';
import { hasServer } from './temporal-server.mjs';

const { values, positionals } = parseArgs({ options: { samples: { type: 'string' } }, allowPositionals: true });
const SAMPLES = Number(values.samples ?? 7);

const names = positionals.length > 0 ? positionals : Object.keys(COMPARISONS);
const unknown = names.find((name) => !Object.hasOwn(COMPARISONS, name));
if (unknown) throw new Error(`there is no comparison "${unknown}": choose from ${Object.keys(COMPARISONS).join(', ')}`);

const memory = Math.round(totalmem() / 2 ** 30);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, ${memory} GiB, load ${loadavg()[0]}`);
console.log(`Medians of ${SAMPLES} fresh processes, taken in turn, with the least and the most.`);

const show = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

for (const name of names) {
  if (name.startsWith('temporal-') && !hasServer()) {
    console.log(`\n${name}: not measured, since the Temporal CLI, "temporal", is not on PATH`);
    continue;
  }
  if (name.startsWith('postgres-') && !hasPostgres()) {
    console.log(`\n${name}: not measured, since the Postgres server is not installed`);
    continue;
  }
  const folder = mkdtempSync(join(tmpdir(), 'remand-bench-'));
  let comparison;
  try {
    comparison = await COMPARISONS[name](folder);
    const { title, contestants, targets } = comparison;
    const rounds = Math.min(comparison.rounds ?? SAMPLES, SAMPLES);
    console.log(`\n${name}: ${title}${rounds === SAMPLES ? '' : ` (${rounds} of each)`}`);
    const samples = Object.fromEntries(Object.keys(contestants).map((contestant) => [contestant, []]));
    // Taking turns spreads a slow spell of the disk over all contestants.
    for (let round = 0; round < rounds; round++) {
      for (const [contestant, sample] of Object.entries(contestants)) samples[contestant].push(sample());
    }
    const medians = {};
    for (const [contestant, taken] of Object.entries(samples)) {
      medians[contestant] = {};
      for (const unit of Object.keys(taken[0])) {
        const values = taken.map((sample) => sample[unit]).sort((left, right) => left - right);
        const median = values[values.length >> 1];
        medians[contestant][unit] = median;
        const spread = `(${show(values[0])} to ${show(values.at(-1))})`;
        console.log(`  ${contestant.padEnd(26)}${show(median).padStart(9)} ${unit.padEnd(22)}${spread}`);
      }
    }
    for (const { what, value, least, most } of targets(medians)) {
      const verdict = value >= (least ?? 0) && value <= (most ?? Infinity) ? 'met   ' : 'MISSED';
      console.log(`  ${verdict} ${what}: ${show(value)} (at ${least ? `least ${least}` : `most ${most}`})`);
    }
  } finally {
    await comparison?.stop?.();
    rmSync(folder, { recursive: true, force: true });
  }
}
