import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf, RemandError } from '../../runtime/errors.js';
import { parseJsonText, RoundedNumberError } from '../../schemas/values/json-text.js';
import { LIMITS } from '../../schemas/values/limits.js';
import { CommandError, EXIT, usageError } from '../process/exit.js';
import { STARTING_FOLDER } from '../project/folders.js';
import { shellLine } from '../render/command.js';

/** A file may be larger than the value in it, because of indents or UTF-16. */
const MOST_BYTES = 4 * LIMITS.valueBytes;
/** Longer text is not repeated in an error. */
const MOST_QUOTED = 80;

/** The value of an option such as `--input`: JSON, `@file`, or `@-` for standard input. */
export async function readJsonOption(
  flag: string,
  argument: string | undefined,
  field = fieldFor(flag),
): Promise<unknown> {
  if (argument === undefined) return undefined;
  const file = argument.startsWith('@') ? argument.slice(1) : undefined;
  const text = file === undefined ? argument : await readText(flag, file);
  try {
    return parseJsonText(text, field);
  } catch (error) {
    if (error instanceof RoundedNumberError) {
      throw new CommandError('usage', error.message, EXIT.usage, {
        issues: [{ path: error.path, message: error.problem }],
      });
    }
    if (file !== undefined) throw usageError(`${flag} ${argument} is not JSON: ${messageOf(error)}`);
    if (!/^\s*[[{"<]/.test(text)) {
      const example = shellLine([flag, JSON.stringify(text.length > MOST_QUOTED ? '…' : text)]);
      throw usageError(`${flag} takes JSON or @file, and this is not JSON: text needs double quotes, as in ${example}`);
    }
    throw usageError(`${flag} takes JSON or @file, and this is not JSON: ${messageOf(error)}`);
  }
}

async function readText(flag: string, file: string): Promise<string> {
  const bytes = await buffer(
    file === '-' ? process.stdin : createReadStream(resolve(STARTING_FOLDER, file), { end: MOST_BYTES }),
  ).catch((error: unknown) => {
    throw usageError(`${flag} @${file} cannot be read: ${messageOf(error)}`);
  });
  if (bytes.length > MOST_BYTES) {
    throw usageError(`${flag} @${file} is larger than the limit of ${LIMITS.valueBytes / 2 ** 20} MiB for a value`);
  }
  const { getBOMEncoding } = await import('@exodus/bytes/encoding-lite.js');
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw usageError(`${flag} @${file} is not Unicode text: save it as UTF-8`);
  }
}

/** The engine names a field that is missing. If the command line left its option out, this names that option too. */
export function suggestOption(
  given: unknown,
  flag: string,
  example: string,
  field = fieldFor(flag),
): (error: unknown) => never {
  return (error) => {
    if (given !== undefined || !(error instanceof RemandError)) throw error;
    if (!error.details.issues?.some(({ path }) => path.split('.')[0] === field)) throw error;
    throw new RemandError(error.code, `${error.message} (add ${shellLine([flag, example])})`, error.details);
  };
}

/** How the engine's errors name the value of an option. */
function fieldFor(flag: string): string {
  return flag.replace('--', '');
}
