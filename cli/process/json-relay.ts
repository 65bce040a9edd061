import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { Readable } from 'node:stream';
import { exitNow } from './loading.js';

/*
 * With --json, stdout must hold one document and nothing else. Handlers can write to descriptor 1 without
 * `process.stdout`, through a child process or a logger, and Node cannot redirect a descriptor of its own. So a command
 * that runs handlers starts itself again with stderr as its stdout, and passes on what that process writes to a pipe.
 */

const MARK = 'REMAND_RELAYED';
const PIPE = 3;

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Whether this is the inner process. Its own children must not think that they are. */
export const isRelayed: boolean = process.env[MARK] !== undefined;
delete process.env[MARK];

/** Runs the command in an inner process, and gives its exit code. */
export async function relay(): Promise<number> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    stdio: [0, 2, 2, 'pipe'],
    env: { ...process.env, [MARK]: '1' },
  });
  const pipe = child.stdio[PIPE];
  if (pipe instanceof Readable) pipe.on('data', (chunk) => process.stdout.write(chunk));

  let isStopping = false;
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      if (isStopping) {
        child.kill('SIGKILL');
        exitNow(exitCodeAfter(name));
      }
      isStopping = true;
      // On Windows `kill` is never gentle, and Ctrl-C reaches both processes anyway.
      if (process.platform !== 'win32') child.kill(name);
    });
  }
  const [code, signal] = await once(child, 'close');
  return code ?? exitCodeAfter(signal);
}

/** Where the inner process writes the document. If the outer one is killed, the pipe closes and this one dies too. */
export function openRelayPipe(): Socket {
  const die = (): void => void process.kill(process.pid, 'SIGKILL');
  return new Socket({ fd: PIPE }).on('end', die).on('error', die).resume().unref();
}

/** As a shell reports a process that a signal ended. */
export function exitCodeAfter(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
