import { BACKLOGS } from './backlogs.mjs';
import { COMPILER } from './compiler.mjs';
import { INBOX } from './inbox.mjs';
import { POSTGRES } from './postgres.mjs';
import { SCOPES } from './scopes.mjs';
import { SQLITE } from './sqlite.mjs';
import { STARTUP } from './startup.mjs';
import { TEMPORAL } from './temporal.mjs';

/** Each takes an empty folder, and gives a `title`, `contestants` that take one sample, and `targets` for the medians. */
export const COMPARISONS = {
  ...SQLITE,
  ...BACKLOGS,
  ...SCOPES,
  ...INBOX,
  ...POSTGRES,
  ...TEMPORAL,
  ...STARTUP,
  ...COMPILER,
};
