import type { Declared } from '../../schemas/declaration/calls.js';
import { CODES } from './codes.js';
import { type Diagnostic, type FileFault, spanAt } from './diagnostic.js';
import { argumentOf, type Problem, type Wording } from './problem.js';

/** Where a problem was found: in a declaration or in a config. */
export interface ProblemOrigin {
  readonly file: string;
  readonly workflow?: { readonly name: string; readonly call: Declared };
}

export interface Reported {
  readonly problem: Problem;
  readonly origin: ProblemOrigin;
}

/** Gives everything a span, and puts it in the order of the files. */
export async function diagnose(
  cwd: string,
  faults: readonly FileFault[],
  reported: readonly Reported[],
): Promise<Diagnostic[]> {
  const diagnostics = [
    ...faults.map((fault) => ({ ...wording(fault), ...spanAt(cwd, fault), workflow: null, labels: [], related: [] })),
    ...(reported.length > 0 ? await locateAll(cwd, reported) : []),
  ];
  // A broken helper fails every file that imports it, in the same words.
  const distinct = new Map(diagnostics.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic]));
  return [...distinct.values()].sort(
    (left, right) =>
      compare(left.file, right.file) ||
      left.line - right.line ||
      left.column - right.column ||
      compare(left.code, right.code),
  );
}

async function locateAll(cwd: string, reported: readonly Reported[]): Promise<Diagnostic[]> {
  const { Locator } = await import('./locator.js');
  const locator = new Locator(cwd);
  return reported.map(({ problem, origin: { file, workflow } }) => {
    const { span, caller } = locator.locate(problem.at, file);
    const related: Diagnostic['related'][number][] = [];
    if (problem.related)
      related.push({ ...locator.locate(problem.related.at, file).span, message: problem.related.message });
    if (caller) related.push({ ...caller, message: 'made by this call' });
    if (workflow) {
      const name = locator.locate(argumentOf(workflow.call, 0), file).span;
      if (![span, ...related].some((each) => each.file === name.file))
        related.push({ ...name, message: 'in this workflow' });
    }
    return { ...wording(problem), ...span, workflow: workflow?.name ?? null, labels: problem.labels, related };
  });
}

function wording({ code, message, help, witness = [] }: Wording): Pick<Diagnostic, keyof Wording | 'severity'> {
  return { code, severity: CODES[code].severity, message, help, witness };
}

/** Not `localeCompare`: the order must be the same on every machine. */
function compare(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}
