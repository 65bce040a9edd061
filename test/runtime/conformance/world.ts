import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'vitest';
import type { Engine, EngineOptions } from '../../../runtime/engine/api.js';

/** All that the suite needs to know of an engine. */
export interface Adapter {
  /** Makes an empty store that no other test can see. */
  createStore(): Promise<Store>;
  /** The largest value that the engine takes, as UTF-8 JSON. */
  valueBytes: number;
  /** Not so for a store that lets runs expire by itself. */
  prunes?: boolean;
}

export interface Store {
  /** Each engine plays a process of its own. The suite closes them all, some of them twice. */
  open(options: EngineOptions): Promise<Engine>;
  dispose?(): Promise<void> | void;
}

/** Gives a `test` whose body receives a world of its own, which is cleared away however the test ends. */
export function testWith(adapter: Adapter) {
  return (name: string, body) =>
    test(name, async ({ onTestFinished }) => {
      const store = await adapter.createStore();
      const folder = realpathSync(mkdtempSync(join(tmpdir(), 'remand-conformance-')));
      const engines: Engine[] = [];
      const releases = [];
      onTestFinished(async () => {
        for (const release of releases) release();
        await Promise.all(engines.map((engine) => engine.close()));
        await store.dispose?.();
        rmSync(folder, { recursive: true, force: true });
      });

      const open = async (workflows, options = {}) => {
        const engine = await store.open({ workflows: [workflows].flat(), ...options });
        engines.push(engine);
        return engine;
      };
      await body({
        open,
        folder,
        valueBytes: adapter.valueBytes,
        /** Opens an engine and starts one run on it. */
        async start(workflow, input = undefined, options = undefined) {
          const engine = await open(workflow);
          return { engine, run: await engine.start(workflow, input, options) };
        },
        /** Closes an engine, and opens another with the same code or with new code. */
        async restart(engine, workflows) {
          await engine.close();
          return open(workflows);
        },
        /** A promise that the test settles, so that it decides the order of things without a clock. */
        latch() {
          let release = () => {};
          const released = new Promise<void>((resolve) => {
            release = resolve;
          });
          releases.push(release);
          return { released, release };
        },
      });
    });
}
