import { shownPath } from '../../compiler/diagnostics/diagnostic.js';
import { toGithub } from '../../compiler/diagnostics/formats/github.js';
import { toSarif } from '../../compiler/diagnostics/formats/sarif.js';
import { packageJson } from '../../runtime/roots.js';
import { changeSchema, withoutOrigin } from '../../schemas/changes/change.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { BuildReportOptions } from '../options/build.js';
import { colours, print, printAside, printJson } from '../process/output.js';
import { pathInCheckout } from '../project/build-report.js';
import { changeLines } from '../render/changes.js';
import { annotationsOf, CHANGE_RULES } from './annotations.js';
import type { WorkflowDiff } from './compare-project.js';
import type { Commit } from './git.js';

export type DiffFormat = NonNullable<BuildReportOptions['format']> | 'markdown';

interface DiffReport {
  readonly base: Commit;
  /** How many workflows the project has now. */
  readonly workflows: number;
  readonly diffs: readonly WorkflowDiff[];
  readonly allowWeaker: boolean;
}

export async function printDiff(report: DiffReport, format: DiffFormat): Promise<void> {
  const { base, diffs, allowWeaker } = report;
  if (format === 'text') return print(diffs.flatMap(textOf), summaryOf(report, printable));
  if (format === 'markdown') return print(markdownOf(report));
  if (format === 'json') {
    printJson({ changes: diffs.flatMap(({ changes }) => changes.map(withoutOrigin)) });
    for (const { name, runs } of diffs) if (runs !== undefined) printAside('note', `${name}: ${runs}`);
    return;
  }
  const annotations = await annotationsOf(base, diffs, allowWeaker);
  if (format === 'sarif') printJson(toSarif(annotations, CHANGE_RULES, pathInCheckout, packageJson().version));
  else print(toGithub(annotations, pathInCheckout), summaryOf(report, printable));
}

export function printFailure(format: DiffFormat, message: string): void {
  if (format === 'markdown') print(HEADING, '', `**Nothing was compared:** ${code(message)}`);
}

const HEADING = '### Workflow controls';

function textOf({ name, file, changes, runs }: WorkflowDiff): string[] {
  return [
    `${colours.bold(printable(name))} (${printable(shownPath('.', file))})`,
    ...changeLines(changes),
    ...(runs === undefined ? [] : [`  ${colours.yellow(runs)}`]),
    '',
  ];
}

function markdownOf(report: DiffReport): string[] {
  const sections = report.diffs.flatMap(({ name, file, changes, runs }) => [
    '',
    `#### ${code(name)} in ${code(shownPath(report.base.top, file))}`,
    '',
    ...changes.map(({ effect, message }) => `- ${effect === 'weaker' ? '**weaker**' : effect}: ${code(message)}`),
    ...(runs === undefined ? [] : [`- _${runs}_`]),
  ]);
  return [HEADING, '', summaryOf(report, code), ...sections];
}

/** Users' text in Markdown. Backslashes would not do: only in a code span does GitHub leave `@finance` and `#1` alone. */
function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  const padding = longest > 0 ? ' ' : '';
  return `${fence}${padding}${printable(text)}${padding}${fence}`;
}

function summaryOf({ base, workflows, diffs, allowWeaker }: DiffReport, asText: (text: string) => string): string {
  const effects = diffs.flatMap(({ changes }) => changes.map(({ effect }) => effect));
  const counts = changeSchema.shape.effect.options.flatMap((effect) => {
    const count = effects.filter((each) => each === effect).length;
    return count > 0 ? `${count} ${effect}` : [];
  });
  const commit = base.id.startsWith(base.ref)
    ? asText(base.ref)
    : `${asText(base.ref)} (${asText(base.id.slice(0, 7))})`;
  const sentences = [`Compared ${counted(workflows, 'workflow')} with ${commit}: ${counts.join(', ') || 'no change'}.`];
  if (diffs.every(({ runs }) => runs === undefined)) sentences.push('No run in flight will need migration.');
  if (effects.includes('weaker')) {
    sentences.push(
      allowWeaker ? 'Weaker changes are allowed.' : 'A weaker change fails, unless --allow-weaker is given.',
    );
  }
  return sentences.join(' ');
}
