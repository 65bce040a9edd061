import { createHash } from 'node:crypto';
import { type BigIntStats, constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Artifact } from '../../../schemas/values/artifact.js';
import type { FileCheck } from '../../machine/index.js';

// A file is not read again while its identity, size and change time are as they were when this process hashed it.
// File systems stamp changes with a coarse clock, so a second change within one tick of the first leaves the same
// time. A hash is therefore remembered only if that tick was over before the reading began.

/** The longest tick of a file system that stamps fractions of a second, and of one that does not. */
const FINE_TICK_MS = 25;
const COARSE_TICK_MS = 2000;
/** From this size, waiting out a fine tick costs less than reading the file a second time. */
const WORTH_WAITING_BYTES = 8 * 1024 * 1024;
const MOST_REMEMBERED = 10_000;

/** By path, the least recently used first. */
const hashed = new Map<string, { stamp: string; artifact: Artifact }>();

/** The path is made absolute, since whoever checks the file later may run in another folder. */
export async function describeFile(given: string): Promise<Artifact> {
  const path = resolve(given);
  // Opening a pipe would wait for a writer. A network file system has fresh times only for a file that was just opened.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = await file.stat({ bigint: true });
    if (!stats.isFile()) throw new Error(`${path} is not a file`);
    const stamp = [stats.dev, stats.ino, stats.size, stats.ctimeNs, stats.mtimeNs].join(' ');
    const known = hashed.get(path);
    if (known?.stamp === stamp) return remember(stamp, known.artifact);
    const leftOfTick = (): number => endOfTick(stats) - Date.now();
    if (stats.size >= WORTH_WAITING_BYTES && leftOfTick() > 0) await sleep(FINE_TICK_MS + 2);
    const isSettled = leftOfTick() <= 0;
    const artifact = { path, ...(await hash(file)) };
    return isSettled ? remember(stamp, artifact) : artifact;
  } finally {
    await file.close();
  }
}

export async function checkFiles(artifacts: readonly Artifact[]): Promise<FileCheck[]> {
  const checks: FileCheck[] = [];
  for (const artifact of artifacts) {
    try {
      checks.push({ artifact, sha256: (await describeFile(artifact.path)).sha256 });
    } catch (error) {
      const isMissing = error instanceof Error && 'code' in error && ['ENOENT', 'ENOTDIR'].includes(String(error.code));
      checks.push({ artifact, sha256: null, isMissing });
    }
  }
  return checks;
}

async function hash(file: FileHandle): Promise<Omit<Artifact, 'path'>> {
  const sha256 = createHash('sha256');
  let size = 0;
  const chunks: AsyncIterable<Buffer> = file.createReadStream({ highWaterMark: 1024 * 1024, autoClose: false });
  for await (const chunk of chunks) {
    sha256.update(chunk);
    size += chunk.length;
  }
  return { sha256: sha256.digest('hex'), size };
}

/** The time from which a further change is sure to get another stamp. */
function endOfTick({ ctimeNs, ctimeMs }: BigIntStats): number {
  return Number(ctimeMs) + (ctimeNs % 1_000_000_000n === 0n ? COARSE_TICK_MS : FINE_TICK_MS);
}

/** Gives a copy, since a handler may change what it gets. */
function remember(stamp: string, artifact: Artifact): Artifact {
  hashed.delete(artifact.path);
  hashed.set(artifact.path, { stamp, artifact });
  const [oldest] = hashed.keys();
  if (hashed.size > MOST_REMEMBERED && oldest !== undefined) hashed.delete(oldest);
  return { ...artifact };
}
