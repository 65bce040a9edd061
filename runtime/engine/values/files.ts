import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Artifact } from '../../../schemas/values/artifact.js';
import type { FileCheck } from '../../machine/index.js';

/** The path is made absolute, since whoever checks the file later may run in another folder. */
export async function describeFile(given: string): Promise<Artifact> {
  const path = resolve(given);
  // Reading a pipe or a device might never end.
  if (!(await stat(path)).isFile()) throw new Error(`${path} is not a file`);
  const hash = createHash('sha256');
  let size = 0;
  const chunks: AsyncIterable<Buffer> = createReadStream(path, { highWaterMark: 1024 * 1024 });
  for await (const chunk of chunks) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { path, sha256: hash.digest('hex'), size };
}

export async function checkFiles(artifacts: readonly Artifact[]): Promise<FileCheck[]> {
  const checks: FileCheck[] = [];
  for (const artifact of artifacts) {
    const found = await describeFile(artifact.path).catch(() => undefined);
    checks.push({ artifact, sha256: found?.sha256 ?? null });
  }
  return checks;
}
