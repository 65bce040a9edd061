import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { lazy } from '../../../engine/lazy.js';
import { koffi } from '../native.js';

export const BUSY_TIMEOUT_MS = 30_000;

type Mode = 'shared' | 'exclusive';

/** What a system's `fcntl.h` says of open file description locks. */
interface Header {
  readonly F_OFD_GETLK: number;
  readonly F_OFD_SETLK: number;
  readonly types: Readonly<Record<Mode | 'unlocked', number>>;
  readonly flock: Readonly<Record<string, string>>;
  /** `fcntl` is variadic, which has koffi read the types at every call. Only Apple's processors pass such arguments differently. */
  readonly isCalledAsVariadic: boolean;
}

/** Windows needs none: there, SQLite's own locks belong to a handle. */
const HEADERS: Partial<Record<NodeJS.Platform, Header>> = {
  linux: {
    F_OFD_GETLK: 36,
    F_OFD_SETLK: 37,
    types: { shared: 0, exclusive: 1, unlocked: 2 },
    flock: { type: 'short', whence: 'short', start: 'long', length: 'long', pid: 'int' },
    isCalledAsVariadic: false,
  },
  darwin: {
    F_OFD_GETLK: 92,
    F_OFD_SETLK: 90,
    types: { shared: 1, exclusive: 3, unlocked: 2 },
    flock: { start: 'long', length: 'long', pid: 'int', type: 'short', whence: 'short' },
    isCalledAsVariadic: true,
  },
};

const loadSystem = lazy(() => {
  const header = HEADERS[process.platform];
  if (!header) return undefined;
  const native = koffi()
    .load(null)
    .func(`int fcntl(int, int, ${header.isCalledAsVariadic ? '...' : 'void *'})`);
  const fcntl: (descriptor: number, command: number, request: Buffer) => number = header.isCalledAsVariadic
    ? (descriptor, command, request) => native(descriptor, command, 'void *', request)
    : native;
  return { ...header, flock: koffi().struct(header.flock), fcntl };
});

/**
 * A lock on some bytes of a file, which belongs to one descriptor. Unlike the POSIX locks that SQLite takes, it outlives
 * the closing of the process's other descriptors. The two kinds exclude each other, even within a process.
 */
export class Lock {
  readonly #system = loadSystem();
  readonly #descriptor: number;
  readonly #requests: Record<Mode | 'unlocked', Buffer>;

  constructor(descriptor: number, start: number, length = 1) {
    const system = this.#system;
    const encode = (mode: Mode | 'unlocked'): Buffer => {
      const request = Buffer.alloc(system ? koffi().sizeof(system.flock) : 0);
      if (system) koffi().encode(request, system.flock, { type: system.types[mode], whence: 0, start, length, pid: 0 });
      return request;
    };
    this.#descriptor = descriptor;
    this.#requests = { shared: encode('shared'), exclusive: encode('exclusive'), unlocked: encode('unlocked') };
  }

  tryTake(mode: Mode): boolean {
    return !this.#system || this.#call(this.#system.F_OFD_SETLK, this.#requests[mode]);
  }

  take(mode: Mode): void {
    waitFor(() => this.tryTake(mode));
  }

  release(): void {
    if (this.#system) this.#call(this.#system.F_OFD_SETLK, this.#requests.unlocked);
  }

  hold<Result>(mode: Mode, action: () => Result): Result {
    this.take(mode);
    try {
      return action();
    } finally {
      this.release();
    }
  }

  isHeldByAnother(): boolean {
    const system = this.#system;
    if (!system) return false;
    const answer = Buffer.from(this.#requests.exclusive);
    this.#call(system.F_OFD_GETLK, answer);
    return koffi().decode(answer, system.flock).type !== system.types.unlocked;
  }

  #call(command: number, request: Buffer): boolean {
    if (this.#system?.fcntl(this.#descriptor, command, request) === 0) return true;
    const errno = koffi().errno();
    if (errno === constants.errno.EAGAIN || errno === constants.errno.EACCES) return false;
    throw new Error(`it cannot be locked (${getSystemErrorName(-errno)}): it must be on a local disk`);
  }
}

/** Blocks the thread, as SQLite does while a file is busy. A lock that the kernel waits for could not time out. */
export function waitFor(attempt: () => boolean): void {
  if (attempt()) return;
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (let pauseMs = 0.1; performance.now() < deadline; pauseMs = Math.min(2 * pauseMs, 2)) {
    Atomics.wait(sleeper, 0, 0, pauseMs);
    if (attempt()) return;
  }
  throw new Error('database is locked');
}
