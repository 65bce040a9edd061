// Usage: npx tsx test/schemas/changes/exploration/measure.ts [pairs of each family] [first seed] [family]
import { FAMILIES, judgeEdits } from './judge-edits.js';

const [pairs = '1000', firstSeed = '1', ...chosen] = process.argv.slice(2);
for (const family of chosen.length > 0 ? chosen : FAMILIES) {
  const { missed, falseAlarms, weakening, harmless, ...others } = judgeEdits(family, Number(firstSeed), Number(pairs));
  const rate = ((100 * falseAlarms.length) / harmless).toFixed(2);
  console.log(`${family}: ${missed.length} of ${weakening} weakening edits missed`);
  console.log(`  ${falseAlarms.length} of ${harmless} harmless edits called weaker (${rate}%)`);
  console.log(
    `  in neither count: ${Object.entries(others)
      .map(([name, count]) => `${count} ${name}`)
      .join(', ')}`,
  );
  for (const alarm of falseAlarms) console.log(`  false alarm: ${alarm}`);
  for (const miss of missed) console.log(`  MISSED ${miss}`);
  if (missed.length > 0) process.exitCode = 1;
}
