import { fork } from 'node:child_process';
import { createRequire } from 'node:module';
import type { BuildRequest, BuildResult } from './result.js';

export interface BuildReply {
  readonly result?: BuildResult;
  readonly error?: string;
  /** The user's files that the build ran. */
  readonly sources: readonly string[];
}

/** Node never forgets a module, so only a new process is sure to see the files as they are now. */
export function buildInFreshProcess(request: BuildRequest, signal?: AbortSignal): Promise<BuildReply> {
  return new Promise((resolve, reject) => {
    // What a declaration prints goes to stderr, which leaves stdout to the caller's own report.
    const child = fork(createRequire(import.meta.url).resolve('#fresh-process'), [JSON.stringify(request)], {
      execArgv: [],
      stdio: ['ignore', 2, 2, 'ipc'],
      signal,
    });
    let reply: BuildReply = { error: 'the compiler ended before it had finished', sources: [] };
    child.on('message', (message: BuildReply) => {
      reply = message;
    });
    child.on('error', reject);
    child.on('close', () => resolve(reply));
  });
}
