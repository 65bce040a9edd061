import { exec, execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants, copyFile, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { StepError } from 'remand/runtime';
import { implement } from './release.gen.js';

const run = promisify(execFile);
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const registry = here('out/registry');

export default implement({
  // Each round of each run packs into a folder of its own, so no run replaces a tarball that another is asking about.
  pack: async ({ artifact, signal }) => {
    await mkdir(here('out'), { recursive: true });
    const folder = await mkdtemp(here('out/pack-'));
    const { stdout } = await promisify(exec)('npm pack ../../package --loglevel=warn', { cwd: folder, signal });
    return artifact(join(folder, stdout.trim()));
  },

  contents: async ({ outputs, signal }) => {
    const { stdout } = await run('tar', ['-tzf', outputs.pack.path], { signal });
    const strays = stdout.split(/\r?\n/).filter((file) => file && !/\/(package\.json|\w+\.js)$/.test(file));
    return strays.length > 0 ? { approved: false, note: `stray files: ${strays.join(', ')}` } : { approved: true };
  },

  // This is called once for each loader, side by side.
  'smoke-test': async ({ item, outputs, signal }) => {
    const folder = await mkdtemp(join(tmpdir(), 'release-'));
    try {
      await run('tar', ['-xzf', outputs.pack.path], { cwd: folder, signal });
      const script = `Promise.resolve(${item}('example-greeting')).then(({ greet }) => console.log(greet('world')))`;
      const { stdout } = await run(process.execPath, ['--eval', script], { cwd: join(folder, 'package'), signal });
      return stdout.trim() === 'Hello, world!' ? { approved: true } : { approved: false, note: `it says ${stdout}` };
    } finally {
      await rm(folder, { recursive: true });
    }
  },

  'version-is-new': ({ outputs }) => {
    const name = basename(outputs.pack.path);
    return existsSync(join(registry, name))
      ? { approved: false, note: `${name} is already published: raise the version` }
      : { approved: true };
  },

  // Just before this starts, the engine checks that the tarball is the one that was approved.
  publish: async ({ outputs }) => {
    const name = basename(outputs.pack.path);
    await mkdir(registry, { recursive: true });
    await copyFile(outputs.pack.path, join(registry, name), constants.COPYFILE_EXCL).catch((cause) => {
      // Any other error leaves the step in doubt, for a person to resolve: the file may be in the registry.
      if (cause.code !== 'EEXIST') throw cause;
      throw new StepError(`${name} was published while this run waited`, { noEffect: true, retry: false, cause });
    });
  },
});
