import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { type ErrorCode, messageOf, RemandError } from '../../runtime/errors.js';
import { hidePasswords } from '../../runtime/stores/postgres/connection/passwords.js';
import { CommandError, EXIT, type ExitCode, usageError } from './exit.js';
import { printAside, printJson, wantsJson } from './output.js';

/** Refusals by the engine that mean the command line itself was wrong. */
const USAGE_CODES: readonly ErrorCode[] = ['option-invalid', 'input-invalid', 'starter-required', 'workflow-unknown'];

/** The one way in which a command ends badly: a sentence on stderr, or with `--json` a document on stdout. */
export function reportError(thrown: unknown): ExitCode {
  // Commander has printed the help or the version, and throws only to stop.
  if (thrown instanceof CommanderError && (thrown.exitCode === 0 || thrown.code === 'commander.help')) {
    return thrown.exitCode === 0 ? EXIT.ok : EXIT.usage;
  }
  const { code, message: whole, details, exitCode } = asCommandError(thrown);
  const message = hidePasswords(whole);
  if (wantsJson) printJson({ error: { code, message, ...details } });
  else printAside('error', message);
  if (process.env.REMAND_DEBUG) console.error(hidePasswords(inspect(thrown)));
  return exitCode;
}

/** Listens for `exit` once handlers are loaded: one that ends the process must not make a run look as if it passed. */
export function reportEarlyExit(code: number): void {
  const isSignal = code > 128;
  if (isSignal) return;
  process.exitCode = reportError(
    new CommandError('interrupted', 'the handlers ended the process, or never finished loading'),
  );
}

function asCommandError(thrown: unknown): CommandError {
  if (thrown instanceof CommandError) return thrown;
  if (thrown instanceof CommanderError) {
    return usageError(thrown.message.replace(/^error: /, '').replace('\n(Did you', ' (did you'));
  }
  if (thrown instanceof RemandError) {
    const exitCode = USAGE_CODES.includes(thrown.code) ? EXIT.usage : EXIT.failed;
    return new CommandError(thrown.code, thrown.message, exitCode, thrown.details);
  }
  return new CommandError('unexpected', messageOf(thrown));
}
