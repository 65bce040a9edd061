#!/usr/bin/env node
import { flushAndExit, reserveStdout } from './output.js';
import { createProgram } from './program.js';
import { reportError } from './report-error.js';

// Read from the raw arguments, since a usage error must be JSON too.
const json = process.argv.includes('--json');
if (json) reserveStdout();

// A reader that has seen enough, such as `head`, must not stop a run halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') process.exitCode = 1;
  });
}

try {
  await createProgram().parseAsync();
} catch (thrown) {
  process.exitCode = reportError(thrown, json);
}
await flushAndExit();
