import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, type MockInstance, test, vi } from 'vitest';
import { describeFile } from '../../../runtime/engine/values/files.js';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

let folder: string;
let file: string;
let reads: MockInstance;

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), 'remand-files-'));
  file = join(folder, 'package.tgz');
  writeFileSync(file, 'build 1');
  const handle = await open(file);
  reads = vi.spyOn(Object.getPrototypeOf(handle), 'createReadStream');
  await handle.close();
});

afterEach(() => {
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

/** Holds the clock at this long after the file's last change. */
const age = (milliseconds) => vi.spyOn(Date, 'now').mockReturnValue(Math.floor(statSync(file).ctimeMs) + milliseconds);

test('a file that has not changed is read once', async () => {
  age(5000);
  const first = await describeFile(file);
  first.sha256 = 'changed by a handler';
  expect(await describeFile(file)).toEqual({ path: file, sha256: sha256('build 1'), size: 7 });
  expect(reads).toHaveBeenCalledTimes(1);
});

test('a large file is read once even if it has just been written', async () => {
  writeFileSync(file, Buffer.alloc(8 * 1024 * 1024));
  expect(await describeFile(file)).toEqual(await describeFile(file));
  expect(reads).toHaveBeenCalledTimes(1);
});

test('a hash taken within a tick of the last change is not relied on', async () => {
  age(1);
  await describeFile(file);
  age(5000);
  await describeFile(file);
  await describeFile(file);
  expect(reads).toHaveBeenCalledTimes(2);
});

test('changes in quick succession are all seen', async () => {
  for (let build = 100; build < 300; build++) {
    writeFileSync(file, `build ${build}`);
    expect((await describeFile(file)).sha256).toBe(sha256(`build ${build}`));
  }
});

test.each([
  ['rewritten', () => writeFileSync(file, 'build X')],
  [
    'replaced',
    () => {
      writeFileSync(`${file}.new`, 'build X');
      renameSync(`${file}.new`, file);
    },
  ],
])('a file that is %s is read again, although its size and modification time are the same', async (_, change) => {
  utimesSync(file, 1000, 1000);
  await vi.waitFor(async () => {
    reads.mockClear();
    await describeFile(file);
    expect(reads).not.toHaveBeenCalled();
  }, 60_000);
  change();
  utimesSync(file, 1000, 1000);
  expect((await describeFile(file)).sha256).toBe(sha256('build X'));
});

test.skipIf(process.platform === 'win32')('a pipe is refused without waiting for a writer', async () => {
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  await expect(describeFile(join(folder, 'pipe'))).rejects.toThrow('is not a file');
});
