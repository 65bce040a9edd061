import { realpathSync, statSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { CONFIG_FILE } from '../../schemas/declaration/stamp.js';
import { DECLARATION_SUFFIX } from '../load/discover.js';
import { type BuildReply, buildInFreshProcess } from './fresh-process.js';
import type { BuildOptions, BuildRequest } from './result.js';

const ENTRIES = [`**/*${DECLARATION_SUFFIX}`, `**/${CONFIG_FILE}`, '**/tsconfig*.json'];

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
    if (last && last.stamp === this.#stampOf(last.reply)) return last.reply;
    const startedAt = Date.now();
    const reply = await buildInFreshProcess(this.#request);
    // A file that was saved during the build may have been read before that. After a failure, the cure may be any file.
    const isCurrent = reply.result?.ok && this.#inputsOf(reply).every((file) => changedAt(file) < startedAt);
    this.#last = isCurrent ? { reply, stamp: this.#stampOf(reply) } : undefined;
    return reply;
  }

  #inputsOf({ sources }: BuildReply): string[] {
    return [...sources, ...globSync(ENTRIES, { cwd: this.cwd, absolute: true, ignore: ['**/node_modules/**'] }).sort()];
  }

  #stampOf(reply: BuildReply): string {
    const outputs = reply.result?.workflows.flatMap(({ files }) => [files.gen, files.manifest]) ?? [];
    return JSON.stringify([...this.#inputsOf(reply), ...outputs].map((file) => [file, changedAt(file)]));
  }
}

function changedAt(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}
