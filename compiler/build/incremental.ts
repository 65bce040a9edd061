import { realpathSync, statSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { type BuildReply, buildInFreshProcess } from './fresh-process.js';
import { isFoundByName, outputsOf } from './inputs.js';
import type { BuildOptions, BuildRequest } from './result.js';

/** Compiles for a bundler, which asks at every rebuild. A build takes a process, so none is made for nothing. */
export class IncrementalCompiler {
  readonly #request: BuildRequest;
  #last: { readonly reply: BuildReply; readonly stamp: string } | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor({ cwd = '.', paths = [] }: BuildOptions) {
    this.#request = { cwd: realpathSync.native(cwd), paths, write: true };
  }

  get cwd(): string {
    return this.#request.cwd;
  }

  /** Gives the very same reply as before if that passed and no file has changed. */
  compile(): Promise<BuildReply> {
    const compiling = this.#queue.then(() => this.#compile());
    this.#queue = compiling.catch(() => {});
    return compiling;
  }

  async #compile(): Promise<BuildReply> {
    const last = this.#last;
    if (last && last.stamp === stampOf(this.#inputsOf(last.reply), last.reply)) return last.reply;
    const startedAt = Date.now();
    const reply = await buildInFreshProcess(this.#request);
    const inputs = this.#inputsOf(reply);
    // A file that was saved during the build may have been read before that. After a failure, the cure may be any file.
    const isCurrent = reply.result?.ok && inputs.every((file) => changedAt(file) < startedAt);
    this.#last = isCurrent ? { reply, stamp: stampOf(inputs, reply) } : undefined;
    return reply;
  }

  #inputsOf({ sources }: BuildReply): string[] {
    const all = globSync('**/*.{ts,json}', { cwd: this.cwd, absolute: true, ignore: ['**/node_modules/**'] });
    return [...sources, ...all.filter(isFoundByName).sort()];
  }
}

function stampOf(inputs: readonly string[], reply: BuildReply): string {
  return JSON.stringify([...inputs, ...outputsOf(reply)].map((file) => [file, changedAt(file)]));
}

function changedAt(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}
