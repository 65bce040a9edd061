import { RemandError } from '../runtime/errors.js';
import { shellLine } from './render/command.js';

/** The engine names a field that is missing. If the command line left its option out, this names that option too. */
export function suggestOption(given: unknown, flag: string, example: string): (error: unknown) => never {
  return (error) => {
    if (given !== undefined || !(error instanceof RemandError)) throw error;
    const field = flag.replace('--', '');
    if (!error.details.issues?.some(({ path }) => path.split('.')[0] === field)) throw error;
    throw new RemandError(error.code, `${error.message} (add ${shellLine([flag, example])})`, error.details);
  };
}
