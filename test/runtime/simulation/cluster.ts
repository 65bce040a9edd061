import { CoreEngine } from '../../../runtime/engine/engine.js';
import { Database, IN_MEMORY, storeError } from '../../../runtime/stores/sqlite/database.js';
import { RUNS_FORMAT } from '../../../runtime/stores/sqlite/format.js';
import { SqliteStore } from '../../../runtime/stores/sqlite/store.js';
import { faultyStore } from './faulty-store.js';

/** Simulated processes, each with a real engine, on one real database and a store that fail them when the dice say so. */
export class Cluster {
  database = new Database(IN_MEMORY, RUNS_FORMAT);
  processes = [];
  /** The chance that a write goes wrong, and that a living holder of a lease is taken for dead. */
  risk = 0;
  fullUntil = 0;
  #answers = undefined;
  #commits = 0;

  constructor(universe, witness, workflows) {
    Object.assign(this, { universe, witness, workflows });
  }

  get isExclusive() {
    return this.workflows[0].manifest.exclusive !== undefined;
  }

  get living() {
    return this.processes.filter(({ isDead, isClosing }) => !isDead && !isClosing);
  }

  spawn({ works }) {
    const { universe, witness } = this;
    // As during a deploy, some processes have the first version with other wording and a new default.
    const [first, later, reworded] = this.workflows;
    const own = universe.dice.chance(0.25) ? reworded : first;
    const workflows = later.manifest.fingerprint === own.manifest.fingerprint ? [own] : [own, later];
    const process = {
      name: `process-${this.processes.length}`,
      works,
      workflow: workflows[0],
      isDead: false,
      stalledUntil: 0,
      calls: new Set(),
    };
    this.processes.push(process);
    const options = {
      workflows,
      concurrency: universe.dice.maybe(0.3, 1 + universe.dice.below(2)),
      onEvent: (event) => witness.announced.push(event),
    };
    const presence = {
      name: process.name,
      appear() {},
      work: () => () => {},
      async leave() {},
      isGone: (owner) => this.#isGone(owner),
    };
    const store = new SqliteStore(this.#connect(process), presence, universe.now);
    const release = (runId) => {
      this.database.run('UPDATE runs SET owner = NULL WHERE id = ? AND owner = ?', runId, process.name);
      this.#answers = new Map();
      this.#commits++;
    };
    process.engine = new CoreEngine(
      options,
      faultyStore(store, { universe, witness, process, release, risk: () => this.risk }),
    );
    if (works) universe.after(0, () => process.engine.work({ onError: witness.error }).catch(witness.error), process);
    return process;
  }

  /** Makes a call in a process. A call that dies with its process is never heard of again. */
  call(process, action) {
    const run = async () => {
      await action(process.engine, process).catch(this.witness.error);
      process.calls.delete(action);
    };
    process.calls.add(action);
    this.universe.after(0, run, process);
  }

  shutDown(process) {
    process.isClosing = true;
    this.call(process, async (engine) => {
      await engine.close();
      process.isDead = true;
    });
  }

  /** A log as it is stored, read without the engine. */
  log(runId) {
    const sql = 'SELECT body FROM events WHERE run = (SELECT key FROM runs WHERE id = ?) ORDER BY key';
    return this.database.all(sql, runId).map(({ body }) => JSON.parse(body));
  }

  #lengths() {
    const sql = 'SELECT id, (SELECT count(*) FROM events WHERE run = runs.key) AS length FROM runs';
    return Object.fromEntries(this.database.all(sql).map(({ id, length }) => [id, length]));
  }

  #isGone(owner) {
    const { isDead, stalledUntil } = this.processes.find(({ name }) => name === owner);
    return isDead || stalledUntil > this.universe.elapsed || this.universe.dice.chance(this.risk / 2);
  }

  #connect(process) {
    const { database, universe, witness } = this;
    let ownCommits = 0;
    const fail = (reason) => {
      throw storeError(IN_MEMORY, new Error(reason));
    };
    const strike = (moment) => {
      if (!universe.dice.chance(this.risk)) return;
      process.isDead = universe.dice.chance(0.7);
      witness.count(`${process.isDead ? 'crash' : 'error'} ${moment} a commit`);
      fail('struck');
    };
    const whileAlive =
      (name) =>
      (...parameters) =>
        process.isDead ? fail('dead') : database[name](...parameters);
    // Most of what engines do is to poll, and between two writes the same question has the same answer.
    const remembered =
      (name) =>
      (...parameters) => {
        const key = parameters.join();
        if (process.isDead || !this.#answers) return whileAlive(name)(...parameters);
        if (!this.#answers.has(key)) this.#answers.set(key, database[name](...parameters));
        return this.#answers.get(key);
      };
    return {
      snapshot: whileAlive('snapshot'),
      all: remembered('all'),
      get: remembered('get'),
      run: whileAlive('run'),
      version: () => (process.isDead ? fail('dead') : this.#commits - ownCommits),
      refuseIfMoved() {},
      close() {},
      transaction: (work) => {
        this.#answers = undefined;
        const result = whileAlive('transaction')(() => {
          const made = work();
          if (this.fullUntil > universe.elapsed) fail('the disk is full');
          strike('before');
          return made;
        });
        this.#answers = new Map();
        this.#commits++;
        ownCommits++;
        if (this.isExclusive) witness.moments.push(this.#lengths());
        strike('after');
        return result;
      },
    };
  }
}
