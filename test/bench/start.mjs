// Installs the peers and the Node 22 that Mastra needs, then runs the benchmark with every contestant on that Node.
import { execSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const here = import.meta.dirname;
const nodePackage = join(here, 'node_modules/node');
const sqlitePackage = join(here, 'node_modules/better-sqlite3');
const node = join(nodePackage, 'bin/node');
const run = (command, cwd) => execSync(command, { cwd, stdio: ['ignore', 2, 2] });

const { dependencies } = JSON.parse(readFileSync(join(here, 'package.json'), 'utf8'));
const isInstalled = (name) => existsSync(join(here, 'node_modules', name));

if (!existsSync(node) || !Object.keys(dependencies).every(isInstalled)) {
  run('npm ci --ignore-scripts --loglevel=error', here);
  run('node installArchSpecificPackage', nodePackage);
}
const names = process.argv.slice(2);
const isGrid = names[0] === 'grid';
const needsAddon = !isGrid && (names.length === 0 || !names.every((name) => name.startsWith('postgres-')));
if (needsAddon && !existsSync(join(sqlitePackage, 'build/Release/better_sqlite3.node'))) {
  // The addon is built for the Node that will load it, against the headers that came with that Node.
  const builds = join(nodePackage, 'node_modules');
  const headers = readdirSync(builds).find((name) => existsSync(join(builds, name, 'include')));
  const env = { ...process.env, npm_config_nodedir: join(builds, headers) };
  execSync('npm run build-release', { cwd: sqlitePackage, env, stdio: ['ignore', 2, 2] });
}
const words = isGrid ? [join(here, 'grid/main.mjs'), ...names.slice(1)] : [join(here, 'main.mjs'), ...names];
process.exitCode = spawnSync(node, words, { stdio: 'inherit' }).status ?? 1;
