import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { bundle } from './bundle.mjs';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
// Two versions of TypeScript are installed and both offer `tsc`, so this one is named by its path.
const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: ['ignore', 2, 2] });
if (status !== 0) process.exit(1);
await bundle(manifest);
chmodSync(manifest.bin.remand, 0o755);

// Node can require() these ES modules, but `tsc` knows that only under `module: node20` and later. A CommonJS project
// is given the same types through a file that hides the complaint.
mkdirSync('dist/require');
for (const { types, default: code } of Object.values(manifest.exports)) {
  if (types?.require) writeFileSync(types.require, `// @ts-ignore\nexport * from '${code.replace('./dist', '..')}';\n`);
}
