import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { StoreOptions } from '../options/common.js';
import { postgresUrl } from '../store/engine.js';
import { firstFile, ID_LENGTH, recordOf, writeOnce } from './secret.js';
import { keepSecrets } from './secret-table.js';

/** By the id of a receiver. */
type Secrets = ReadonlyMap<string, string>;

/**
 * Gives the target the signing secrets that `serve` has made, so that receivers go on verifying. `receivers` are the
 * digests of those that the source knows. Returns for how many the target already has another secret, which it keeps.
 */
export async function copySecrets(from: StoreOptions, to: StoreOptions, receivers: readonly string[]): Promise<number> {
  const offered = await keep(from, new Map(), receivers);
  const kept = await keep(to, offered, []);
  return [...offered].filter(([id, secret]) => kept.get(id) !== secret).length;
}

/** Adds the secrets of receivers that have none, and gives all. */
async function keep(store: StoreOptions, offered: Secrets, receivers: readonly string[]): Promise<Secrets> {
  const url = postgresUrl(store);
  if (url !== undefined) return keepSecrets(url, offered);
  const file = firstFile(store);
  const known = inFiles(file, receivers);
  for (const [id, secret] of offered) {
    if (known.has(id)) continue;
    // Without the first file, `serve` would make one for its first receiver.
    if (!existsSync(file)) writeOnce(recordOf(file), id);
    writeOnce(existsSync(file) ? `${file}-${id}` : file, secret);
  }
  return inFiles(file, receivers);
}

function inFiles(file: string, receivers: readonly string[]): Secrets {
  if (!existsSync(file)) return new Map();
  const read = (path: string): string => readFileSync(path, 'utf8').trim();
  const start = `${basename(file)}-`;
  const own = readdirSync(dirname(file))
    .filter((name) => name.startsWith(start) && name.length === start.length + ID_LENGTH)
    .map((name) => [name.slice(start.length), read(join(dirname(file), name))] as const);
  // A first file with no record is release 0.1.0's, which signed for all receivers with it.
  const holders = existsSync(recordOf(file))
    ? read(recordOf(file)).split(/\s+/)
    : receivers.map((digest) => digest.slice(0, ID_LENGTH));
  return new Map([...own, ...holders.map((id) => [id, read(file)] as const)]);
}
