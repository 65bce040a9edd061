import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
// Two versions of TypeScript are installed and both offer `tsc`, so this one is named by its path.
const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: ['ignore', 2, 2] });
if (status !== 0) process.exit(1);
chmodSync('dist/cli/main.js', 0o755);
