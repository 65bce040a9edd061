// Usage: npm run bench [-- [--samples N] name of a comparison ...]
// The grid is run by itself, and has its own options: see grid/main.mjs.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { hasPostgres } from '../runtime/postgres/cluster.mjs';
import { COMPARISONS } from './comparisons/index.mjs';
import { MACHINE, median, show } from './measure.mjs';
import { hasServer } from './temporal-server.mjs';

const { values, positionals } = parseArgs({ options: { samples: { type: 'string' } }, allowPositionals: true });
const SAMPLES = Number(values.samples ?? 7);

const names = positionals.length > 0 ? positionals : Object.keys(COMPARISONS);
const unknown = names.find((name) => !Object.hasOwn(COMPARISONS, name));
if (unknown) throw new Error(`there is no comparison "${unknown}": choose from ${Object.keys(COMPARISONS).join(', ')}`);

console.log(MACHINE);
console.log(`Medians of ${SAMPLES} fresh processes, taken in turn, with the least and the most.`);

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
        const values = taken.map((sample) => sample[unit]);
        medians[contestant][unit] = median(values);
        const spread = `(${show(Math.min(...values))} to ${show(Math.max(...values))})`;
        console.log(`  ${contestant.padEnd(26)}${show(median(values)).padStart(9)} ${unit.padEnd(22)}${spread}`);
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
