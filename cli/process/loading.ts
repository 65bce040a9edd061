/** Ends the process, also while users' modules are loading. */
export const exitNow: typeof process.exit = process.exit.bind(process);

let loads = 0;

/**
 * Imports users' modules. One that calls `process.exit`, as checks of the environment do, fails as if it had thrown
 * there. The command can then say where, and still record an answer or list runs.
 */
export async function withoutExit<Result>(load: () => Promise<Result>): Promise<Result> {
  process.exit = exitUnlessLoading;
  loads++;
  try {
    return await load();
  } finally {
    loads--;
  }
}

function exitUnlessLoading(...code: Parameters<typeof process.exit>): never {
  if (loads === 0) return exitNow(...code);
  const error = new Error(`it called process.exit(${code.join()})`);
  Error.captureStackTrace(error, exitUnlessLoading);
  throw error;
}
