import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { simulate } from './simulate.js';
import { FOCUSES } from './workflows.js';

// Plays a range of seeds, and prints how often each thing happened. It stops at the first seed that fails.
const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '0' },
    seeds: { type: 'string', default: '10000' },
    focus: { type: 'string' },
    dump: { type: 'string' },
  },
});
if (values.focus && !Object.hasOwn(FOCUSES, values.focus))
  throw new Error(`--focus must be one of: ${Object.keys(FOCUSES).join(', ')}`);
const counts = {};
let seed = Number(values.from);

function fail(error) {
  console.error(`seed ${seed} failed: ${error.stack}`);
  const focus = values.focus ? ` --focus ${values.focus}` : '';
  console.error(`To play it alone: npm run simulate -- --from ${seed} --seeds 1${focus} --dump failure.json`);
  if (values.dump)
    writeFileSync(values.dump, JSON.stringify({ manifests: error.manifests, logs: error.logs }, null, 2));
  process.exit(1);
}

process.on('uncaughtException', fail);
// An outcome that cannot be stored is warned of, and here that is routine.
process.removeAllListeners('warning');
for (const end = seed + Number(values.seeds); seed < end; seed++)
  await simulate(seed, counts, values.focus).catch(fail);
console.log(JSON.stringify(counts, Object.keys(counts).sort(), 2));
