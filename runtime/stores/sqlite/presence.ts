import { existsSync, readdirSync, readlinkSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { digest } from '../../../schemas/values/digest.js';
import { randomId } from '../../engine/ids.js';
import { storeError } from './database.js';

/** Tells whether the holder of a lease is still there. */
export interface Presence {
  /** The name under which this engine holds leases. */
  readonly name: string;
  /** Called before a lease is taken. */
  appear(): void;
  /** Shows a copy that this engine has a worker, even an idle one. Gives a function that ends that. */
  work(): () => void;
  isGone(owner: string): boolean;
  leave(): Promise<void>;
}

/** Nobody else can reach a database in memory. */
export function alone(): Presence {
  return { name: 'alone', appear: () => {}, work: () => () => {}, isGone: () => true, leave: async () => {} };
}

const BEAT_MS = 500;
const SILENCE_MS = 5000;
const WORKS = '-works';
const ABANDONED_MS = 24 * 60 * 60 * 1000;

const HEART = `
  const { writeFileSync, utimesSync } = process.getBuiltinModule('node:fs');
  const { workerData: file } = process.getBuiltinModule('node:worker_threads');
  const beat = () => { try { writeFileSync(file, ''); utimesSync(file, new Date(), new Date()); } catch {} };
  beat();
  setInterval(beat, ${BEAT_MS});`;

/**
 * An engine that drives runs touches an empty file beside the database. A thread does it, so that a handler that
 * blocks the event loop (with `execSync`, say) is not taken for dead, while a process that is stopped is.
 */
export class Heartbeat implements Presence {
  readonly name: string;
  readonly #database: string;
  readonly #prefix: string;
  readonly #place = placeOfProcess();
  readonly #watched = new Map<string, { beat: number; silentMs: number; seenAt: number }>();
  #thread: Worker | undefined;
  #workers = 0;

  constructor(database: string) {
    this.#database = database;
    this.#prefix = `${realpathSync(database)}-owner-`;
    this.name = `${this.#place}-${process.pid}-${randomId(6)}`;
  }

  appear(): void {
    if (this.#thread) return;
    const file = this.#prefix + this.name;
    try {
      writeFileSync(file, '');
      this.#sweep();
    } catch (thrown) {
      throw storeError(this.#database, thrown);
    }
    this.#thread = new Worker(HEART, { eval: true, workerData: file, execArgv: [], env: {} });
    this.#thread.unref();
  }

  work(): () => void {
    this.#workers++;
    try {
      this.appear();
      writeFileSync(this.#prefix + this.name + WORKS, '');
    } catch {
      // The worker reports a folder that cannot be written when it first asks for a lease.
    }
    return () => {
      if (--this.#workers === 0) this.#remove(this.name + WORKS);
    };
  }

  /** The names of those that have left a file, alive or not. */
  engines(which: 'all' | 'workers'): string[] {
    const start = basename(this.#prefix);
    const names = readdirSync(dirname(this.#prefix)).flatMap((entry) =>
      entry.startsWith(start) ? entry.slice(start.length) : [],
    );
    return names.filter(
      (name) => /^[0-9a-f]{8}-\d+-\w{6}$/.test(name) && (which === 'all' || names.includes(name + WORKS)),
    );
  }

  /** Watches until one of them beats, or all are gone. */
  async isAnyAlive(owners: readonly string[]): Promise<boolean> {
    const first = new Map(owners.map((owner) => [owner, this.#lastBeat(owner)]));
    for (;;) {
      const left = [...first].filter(([owner]) => !this.isGone(owner));
      if (left.length === 0) return false;
      if (left.some(([owner, beat]) => this.#lastBeat(owner) !== beat)) return true;
      await sleep(BEAT_MS / 5);
    }
  }

  /** Silence is timed by watching, not by comparing clocks, so a clock that jumps takes no lease away. */
  isGone(owner: string): boolean {
    const beat = this.#lastBeat(owner);
    if (beat === undefined || this.#hasExited(owner)) return true;
    const now = performance.now();
    const watched = this.#watched.get(owner);
    // A long gap between two looks may be this process's own pause, or the whole machine's.
    const silentMs = watched?.beat === beat ? watched.silentMs + Math.min(now - watched.seenAt, 2 * BEAT_MS) : 0;
    this.#watched.set(owner, { beat, silentMs, seenAt: now });
    return silentMs > SILENCE_MS;
  }

  async leave(): Promise<void> {
    if (!this.#thread) return;
    await this.#thread.terminate();
    this.#remove(this.name);
  }

  #lastBeat(owner: string): number | undefined {
    return statSync(this.#prefix + owner, { throwIfNoEntry: false })?.mtimeMs;
  }

  #hasExited(owner: string): boolean {
    const [place, pid] = owner.split('-');
    if (place !== this.#place) return false;
    try {
      process.kill(Number(pid), 0);
      return false;
    } catch (thrown) {
      return thrown instanceof Error && 'code' in thrown && thrown.code === 'ESRCH';
    }
  }

  /** Removes the files of processes that ended without closing their engine. */
  #sweep(): void {
    const now = this.#lastBeat(this.name) ?? 0;
    for (const owner of this.engines('all')) {
      if (this.#hasExited(owner) || (this.#lastBeat(owner) ?? now) < now - ABANDONED_MS) this.#remove(owner);
    }
  }

  #remove(owner: string): void {
    try {
      for (const ending of [WORKS, '']) rmSync(this.#prefix + owner + ending, { force: true });
    } catch {
      // It may be another user's, or on a disk that has turned read-only. Left behind, it only falls silent.
    }
  }
}

/** A process id means something only on the same host, and on Linux in the same container. */
function placeOfProcess(): string {
  const namespace = existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : '';
  return digest([hostname(), namespace]).slice(0, 8);
}
