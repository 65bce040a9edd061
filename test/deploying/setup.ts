import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startServer } from '../runtime/postgres/cluster.mjs';

const checkout = join(import.meta.dirname, '../..');

/** Packs the build once, and starts a Postgres server. */
export default async function setup({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), 'remand-package-'));
  // Its `prepare` script would build it again.
  const { scripts: _, ...published } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  writeFileSync(join(folder, 'package.json'), JSON.stringify(published));
  cpSync(join(checkout, 'dist'), join(folder, 'dist'), { recursive: true });
  provide('tarball', join(folder, execFileSync('npm', ['pack', '--silent'], { cwd: folder, encoding: 'utf8' }).trim()));
  const server = await startServer();
  provide('postgres', server.url);
  return async () => {
    await server.stop();
    rmSync(folder, { recursive: true, force: true });
  };
}
