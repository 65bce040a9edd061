/** A command that returns has succeeded, unless it has set `process.exitCode` to one of these. */
export const EXIT = {
  ok: 0,
  /** Errors were found, the run failed, or the answer was not taken. */
  failed: 1,
  usage: 2,
  paused: 3,
  declined: 4,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Ends a command with one sentence. With `--json`, `details` become further fields of the error. */
export class CommandError extends Error {
  readonly code: string;
  readonly exitCode: ExitCode;
  readonly details: object;

  constructor(code: string, message: string, exitCode: ExitCode = EXIT.failed, details: object = {}) {
    super(message);
    this.code = code;
    this.exitCode = exitCode;
    this.details = details;
  }
}

export function usageError(message: string): CommandError {
  return new CommandError('usage', message, EXIT.usage);
}
