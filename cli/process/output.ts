import picocolors from 'picocolors';
import { hidePasswords } from '../../runtime/stores/postgres/connection/passwords.js';
import { printable } from '../../schemas/values/text.js';
import { isRelayed, openRelayPipe } from './json-relay.js';
import { exitNow } from './loading.js';

const stdout: NodeJS.WritableStream = isRelayed ? openRelayPipe() : process.stdout;
const writeStdout = stdout.write.bind(stdout);

/** Read from the raw arguments, since a usage error must be JSON too. */
export const wantsJson: boolean = process.argv.includes('--json');

/** Whether stdout is a terminal that shows colour. */
export const useColour: boolean = process.stdout.isTTY === true && process.stdout.hasColors();
export const colours = picocolors.createColors(useColour);

/** Prints lines of ours. Users' text in them must have been through `printable`. */
export function print(...lines: (string | readonly string[])[]): void {
  writeStdout(`${lines.flat().join('\n')}\n`);
}

/** As `print`, for a part of a line. */
export function printPart(text: string): void {
  writeStdout(text);
}

/** Prints the one document of a command that was given `--json`. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2).split('\n').map(printable).join('\n'));
}

/** Prints one sentence on stderr. It may hold users' text as it came. */
export function printAside(kind: 'error' | 'warning' | 'note', sentence: string): void {
  const { red, yellow, cyan } = picocolors.createColors(process.stderr.isTTY === true && process.stderr.hasColors());
  const paint = { error: red, warning: yellow, note: cyan }[kind];
  process.stderr.write(`${paint(`${kind}:`)} ${printable(hidePasswords(sentence))}\n`);
}

/** Sends whatever users' code prints to stderr, which leaves stdout to `print` alone. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

/**
 * Ends the process once its output has left it, whatever timers and sockets users' code has left open. With
 * `graceMs`, it may first end by itself.
 */
export async function flushAndExit(graceMs = 0): Promise<void> {
  await Promise.all([
    new Promise((resolve) => writeStdout('', resolve)),
    new Promise((resolve) => process.stderr.write('', resolve)),
  ]);
  if (graceMs === 0) exitNow();
  setTimeout(() => exitNow(), graceMs).unref();
}
