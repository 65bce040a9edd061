import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

export function hasServer() {
  return !spawnSync('temporal', ['--version']).error;
}

/** Temporal's development server, on a free loopback port. */
export async function startServer(file) {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await new Promise((resolve) => listener.close(resolve));
  const flags = ['--headless', '--ip', '127.0.0.1', '--port', port, '--log-level', 'never', '--db-filename', file];
  const child = spawn('temporal', ['server', 'start-dev', ...flags], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), exited.then(() => Promise.reject(new Error('Temporal exited')))]);
  return { address: `127.0.0.1:${port}`, stop: () => child.kill('SIGKILL') && exited };
}
