import { MUTATIONS, runMutant } from './mutations.js';

// Plants each fault in turn, and prints the first seed at which the simulation notices it.
for (const name of Object.keys(MUTATIONS)) {
  const { failure = 'NOT NOTICED' } = await runMutant(name, 500);
  console.log(`${name}: ${failure.split('\n')[0]}`);
  if (!/^seed \d+ failed/.test(failure)) process.exitCode = 1;
}
