import { messageOf } from '../runtime/errors.js';
import { createProgram, RUNS_HANDLERS } from './commands/index.js';
import { CommandError, EXIT } from './process/exit.js';
import { isRelayed, relay } from './process/json-relay.js';
import { flushAndExit, printAside, reserveStdout, wantsJson } from './process/output.js';
import { reportEarlyExit, reportError } from './process/report-error.js';
import { flushTelemetry } from './process/telemetry.js';

/** Runs the command that the process was started with, and ends the process. */
export async function runCommand(): Promise<void> {
  surviveClosedOutput();
  if (wantsJson && !isRelayed && RUNS_HANDLERS.includes(process.argv[2] ?? '')) {
    process.exitCode = (await relay()) || process.exitCode;
    await flushAndExit();
  }
  if (wantsJson) reserveStdout();
  printWarningsOnce();

  const program = createProgram();
  try {
    await Promise.race([uncaughtError(), program.parseAsync()]);
  } catch (thrown) {
    process.exitCode = reportError(thrown);
  }
  process.off('exit', reportEarlyExit);
  await flushTelemetry();
  // tsx writes its cache in the background. A build is so short that it must wait, or the next one starts cold.
  await flushAndExit(['check', 'compile', 'diff'].includes(program.args[0] ?? '') ? 500 : 0);
}

/** A reader that has seen enough, such as `head`, must not stop a run halfway. */
function surviveClosedOutput(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EPIPE' || stream === process.stderr) return;
      process.emitWarning(`the output could not be written: ${error.message}`);
      process.exitCode = EXIT.failed;
    });
  }
}

/** Each as one escaped sentence, not in Node's own form. */
function printWarningsOnce(): void {
  const warnings = new Set<string>();
  process.removeAllListeners('warning').on('warning', ({ message }) => {
    if (!warnings.has(message)) printAside('warning', message);
    warnings.add(message);
  });
}

/** Rejects at the first error that nothing catches. */
function uncaughtError(): Promise<never> {
  return new Promise((_resolve, reject) => {
    const fail = (thrown: unknown): void => {
      const message = `an error was thrown where nothing could catch it: ${messageOf(thrown)}`;
      reject(Object.assign(new CommandError('uncaught', message), { cause: thrown }));
    };
    // An open engine goes first: it fails the step that left an error behind, and throws any other error again once it
    // has closed. It leaves other errors to a standing listener, so this one joins at the last moment, if nobody has.
    process.on('uncaughtExceptionMonitor', () => {
      if (process.listenerCount('uncaughtException') === 0) process.once('uncaughtException', fail);
    });
  });
}
