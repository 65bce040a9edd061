import { MUTATIONS } from './mutations.js';
import { runMutant } from './run.js';

// Plants each fault in turn, or those that are named, and prints the first seed at which the simulation notices it.
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(MUTATIONS)) {
  const { failure = 'NOT NOTICED' } = await runMutant(name, 500);
  console.log(`${name}: ${failure.split('\n')[0]}`);
  if (!/^seed \d+ failed/.test(failure)) process.exitCode = 1;
}
