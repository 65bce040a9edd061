// Usage: npx tsx test/compiler/analysis/exploration/measure.ts [workflows of each family] [first seed] [family]
//
// Gives the figures of docs/proofs.md. `generate.ts` and `generate-scoped.ts` make the random workflows, `explore.ts` runs
// each in every way, and `compare.ts` sets that beside the compiler's verdicts. A search that is cut short counts towards
// missed faults, but not towards false alarms. No run is cancelled, and no undo fails.
import { compare } from './compare.js';
import { FAMILIES } from './generate.js';
import { SCOPED_FAMILIES } from './generate-scoped.js';

const [workflows = '2000', firstSeed = '1', ...chosen] = process.argv.slice(2);
for (const family of chosen.length > 0 ? chosen : Object.keys({ ...FAMILIES, ...SCOPED_FAMILIES })) {
  const { missed, falseAlarms, counts, states } = compare(family, Number(firstSeed), Number(workflows));
  console.log(`${family}: ${workflows} workflows, ${states} states, ${missed.length} faults missed`);
  for (const [name, [some, all]] of Object.entries(counts).sort()) {
    console.log(`  ${name}: ${some} of ${all} (${((100 * some) / all).toFixed(2)}%)`);
  }
  for (const alarm of falseAlarms.slice(0, 10)) console.log(`  for example, ${alarm}`);
  for (const miss of missed) console.log(`  MISSED ${miss}`);
  if (missed.length > 0) process.exitCode = 1;
}
