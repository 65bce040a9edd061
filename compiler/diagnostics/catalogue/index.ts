import { approverCodes } from './approvers.js';
import { conditionCodes } from './conditions.js';
import { graphCodes } from './graph.js';
import { kickbackCodes } from './kickbacks.js';
import { optionCodes } from './options.js';
import { projectCodes } from './project.js';
import { routeCodes } from './routes.js';
import { ruleCodes } from './rules.js';

interface CodeEntry {
  readonly severity: 'error' | 'warning';
  /** What the fault is and why it matters. It opens the code's section in docs/diagnostics.md. */
  readonly summary: string;
}

/**
 * Every code, and none is ever reused. Each subject's file has its codes and the functions that word them.
 * Each code has a case in test/compiler/cases/<code>/, with a `fail` and a `pass` project.
 */
export const CODES = {
  ...projectCodes,
  ...optionCodes,
  ...graphCodes,
  ...routeCodes,
  ...kickbackCodes,
  ...conditionCodes,
  ...approverCodes,
  ...ruleCodes,
} satisfies Record<string, CodeEntry>;

export type Code = keyof typeof CODES;

export function isError({ code }: { code: Code }): boolean {
  const { severity }: CodeEntry = CODES[code];
  return severity === 'error';
}
