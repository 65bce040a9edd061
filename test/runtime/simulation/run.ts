import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { MUTATIONS } from './mutations.js';

const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));
const MAIN = join(CHECKOUT, 'test/runtime/simulation/main.ts');

function play(words) {
  return new Promise((resolve) => {
    execFile(process.execPath, words, { cwd: CHECKOUT }, (error, stdout, stderr) =>
      resolve(error ? { failure: stderr || error.message } : { counts: JSON.parse(stdout) }),
    );
  });
}

/** Runs the simulation in a process of its own. `failure` says which seed failed, and why. */
export const runSimulation = (seeds) => play(['--import', 'tsx', MAIN, '--seeds', String(seeds)]);

export function mutate(name) {
  const { file, before, after } = MUTATIONS[name];
  const path = join(CHECKOUT, 'runtime', file);
  const source = readFileSync(path, 'utf8');
  if (source.split(before).length !== 2) throw new Error(`runtime/${file} must have this exactly once: ${before}`);
  return { path, contents: source.replace(before, after) };
}

/** Runs the simulation on a bundle of the source that has this fault. */
export async function runMutant(name, seeds) {
  const { path, contents } = mutate(name);
  const folder = mkdtempSync(join(tmpdir(), 'remand-mutant-'));
  const outfile = join(folder, 'main.mjs');
  const setup = ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, (file) => (file.path === path ? { contents, loader: 'ts' } : undefined));
  try {
    symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'), 'junction');
    await build({
      entryPoints: [MAIN],
      outfile,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      logLevel: 'error',
      plugins: [{ name: 'mutate', setup }],
    });
    return await play([outfile, '--seeds', String(seeds), '--focus', MUTATIONS[name].focus]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
