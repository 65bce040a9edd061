import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

// Real servers on loopback ports of their own, for the tests and the benchmark.

const DEBIAN = '/usr/lib/postgresql';

function find(name) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((left, right) => right - left) : [];
  const folders = [...versions.map((version) => join(DEBIAN, version, 'bin')), ...process.env.PATH.split(delimiter)];
  return [...folders, '/usr/sbin'].map((folder) => join(folder, name)).find(existsSync);
}

export function hasPostgres() {
  return find('initdb') !== undefined;
}

export function program(name) {
  const found = find(name);
  if (!found) throw new Error(`"${name}" is needed on PATH (Debian has it in "postgresql" or "pgbouncer")`);
  return found;
}

/** Neither server will run as root. */
function scratch() {
  const idOf = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  const user = process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
  const cwd = mkdtempSync(join(tmpdir(), 'remand-postgres-'));
  if (user.uid) chownSync(cwd, user.uid, user.gid);
  return { cwd, ...user };
}

async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await new Promise((resolve) => listener.close(resolve));
  return port;
}

/** Resolves, once the port takes connections, to a function that ends the server with a signal. */
async function serve(name, args, port, options) {
  const child = spawn(program(name), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log = (log + chunk).slice(-4000);
  });
  const exited = once(child, 'exit');
  const ready = ['-h', '127.0.0.1', '-p', String(port), '-U', 'postgres'];
  while (!(await promisify(execFile)(program('pg_isready'), ready).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`${name} exited with ${child.exitCode}: ${log}`);
    await sleep(50);
  }
  return async (signal) => {
    child.kill(signal);
    await exited;
  };
}

/** `settings` are those of postgresql.conf. Its user is `postgres`, with a password that no message may show. */
export async function startServer(settings = {}) {
  const options = scratch();
  const [port, password] = [await freePort(), `secret-${randomUUID()}`];
  writeFileSync(join(options.cwd, 'password'), password);
  const init = '-D data -U postgres --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync';
  await promisify(execFile)(program('initdb'), init.split(' '), options);
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', max_connections: 300, ...settings };
  const args = ['-D', 'data', ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])];
  let end;
  const server = {
    url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`,
    async start() {
      end = await serve('postgres', args, port, options);
    },
    /** As `pg_ctl stop -m immediate`: no checkpoint, and recovery at the next start. */
    crash: () => end('SIGQUIT'),
    async stop() {
      await server.crash();
      rmSync(options.cwd, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}

/** PgBouncer in transaction mode. It hands out its connections in turn, so nothing can rely on a session by luck. */
export async function startBouncer(serverUrl) {
  const options = scratch();
  const url = new URL(serverUrl);
  const port = await freePort();
  writeFileSync(join(options.cwd, 'users'), `"${url.username}" "${url.password}"\n`);
  const settings = `[databases]
* = host=127.0.0.1 port=${url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
server_round_robin = 1
server_login_retry = 1
default_pool_size = 8
max_client_conn = 500
`;
  writeFileSync(join(options.cwd, 'pgbouncer.ini'), settings);
  const end = await serve('pgbouncer', ['pgbouncer.ini'], port, options);
  url.port = port;
  return {
    url: url.href,
    async stop() {
      await end('SIGKILL');
      rmSync(options.cwd, { recursive: true, force: true });
    },
  };
}
