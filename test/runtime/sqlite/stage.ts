import { fork } from 'node:child_process';
import { once } from 'node:events';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished } from 'vitest';
import { createEngine } from '../../../runtime/index.js';
import { eventually, Folder } from '../../support/cli.js';
import { flow } from '../../support/flows.js';

/** A folder with one database, for engines in this process and in real child processes. */
export class Stage extends Folder {
  db = this.path('data/runs.db');

  /** Child processes run this workflow, with the handlers of `actor.mjs`. */
  constructor(steps = undefined) {
    super();
    if (steps) this.write('manifest.json', JSON.stringify(flow(steps).manifest));
  }

  open(...workflows) {
    const engine = createEngine({ workflows, db: this.db });
    onTestFinished(() => engine.close());
    return engine;
  }

  /** Runs statements on the file behind the engine's back, and gives the rows of the last. */
  sql(...statements) {
    return this.sqlOn(this.db, ...statements);
  }

  sqlOn(file, ...statements) {
    // Detaching closes the file at once, where closing the connection would not.
    const connection = new DatabaseSync(':memory:', { timeout: 30_000 });
    connection.prepare('ATTACH ? AS file').run(file);
    const rows = statements.map((statement) => connection.prepare(statement).all()).at(-1);
    connection.exec('DETACH file');
    connection.close();
    return rows;
  }

  /** Each call of a handler in any child. */
  effects(label) {
    return this.lines('effects.jsonl')
      .filter(Boolean)
      .map((line) => JSON.parse(line))
      .filter((effect) => (label ?? effect.label) === effect.label);
  }

  async actor({ opens = true, script = new URL('actor.mjs', import.meta.url) } = {}) {
    const child = fork(script, { cwd: this.root, execArgv: [] });
    const exited = once(child, 'exit');
    const kill = () => {
      child.kill('SIGKILL');
      return exited;
    };
    onTestFinished(kill);
    const waiting = [];
    const reply = () =>
      new Promise((resolve, reject) => {
        waiting.push(({ result, error }) => (error ? reject(error) : resolve(result)));
        void exited.then(() => reject({ code: 'killed' }));
      });
    child.on('message', (message) => waiting[message.id](message));
    const call = (name, ...parameters) => {
      child.send({ id: waiting.length, name, parameters }, () => {});
      return reply();
    };
    await reply();
    if (opens) await call('open');
    const { pid } = child;
    return {
      pid,
      call,
      kill,
      exited,
      signal: (name) => child.kill(name),
      enters: (label) => eventually(() => expect(this.effects(label)).toContainEqual(expect.objectContaining({ pid }))),
      letGo: () => this.write(`go-${pid}`, ''),
    };
  }

  actors(count, options = undefined) {
    return Promise.all(Array.from({ length: count }, () => this.actor(options)));
  }
}
