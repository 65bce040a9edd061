import { join } from 'node:path';
import type { DeclaredWorkflow } from '../../compiler/build/build.js';
import { type Annotation, readText, type Span, shownPath, spanAt } from '../../compiler/diagnostics/diagnostic.js';
import type { SarifRule } from '../../compiler/diagnostics/formats/sarif.js';
import { keyOf, optionOf, type Place } from '../../compiler/diagnostics/problem.js';
import { atNode, atRule, atWorkflow } from '../../compiler/lower/lowered.js';
import type { Effect, Origin } from '../../schemas/changes/change.js';
import type { WorkflowDiff } from './compare-project.js';
import { type Commit, readFiles } from './git.js';

type ChangeCode = Effect | 'migration';

const MEANINGS: Record<ChangeCode, Omit<SarifRule, 'id'>> = {
  weaker: {
    severity: 'error',
    summary: 'A control of a workflow is weaker than at the base, or Remand cannot tell that it is not.',
    help: 'Undo the change, or have a reviewer accept it. `remand diff --allow-weaker` lets it through.',
  },
  stricter: {
    severity: 'note',
    summary: 'A control of a workflow is stricter than at the base.',
    help: 'Nothing to do.',
  },
  neutral: { severity: 'note', summary: 'A workflow has changed, and its controls have not.', help: 'Nothing to do.' },
  migration: {
    severity: 'note',
    summary: 'Runs that began before this change will not go on by themselves.',
    help: 'Let them finish first, or run `remand migrate --all` after deploying.',
  },
};

export const CHANGE_RULES: readonly SarifRule[] = Object.entries(MEANINGS).map(([id, meaning]) => ({ id, ...meaning }));

/** Each change at the value that it comes from, in a declaration, a helper or a config. */
export async function annotationsOf(
  base: Commit,
  diffs: readonly WorkflowDiff[],
  allowWeaker: boolean,
): Promise<Annotation[]> {
  if (diffs.length === 0) return [];
  const { Locator } = await import('../../compiler/diagnostics/locator.js');
  const locator = new Locator('.');
  // Only a rule that has gone is looked for in the old text.
  const withRules = diffs.filter(({ changes }) => changes.some(({ origin }) => origin.rule !== undefined));
  const oldTexts = editedSources(base, withRules);
  return diffs.flatMap(({ name, file, now, changes, runs }) => {
    const spanOf = (origin: Origin): Span => {
      if (!now) return spanAt('.', { file });
      const place = placeOf(now, origin, oldTexts);
      const isIn = ({ call, rules }: DeclaredWorkflow['configs'][number]): boolean =>
        call === place.call || rules.some((rule) => rule.call === place.call);
      return locator.locate(place, now.configs.find(isIn)?.file ?? file).span;
    };
    const annotation = (code: ChangeCode, message: string, origin: Origin): Annotation => ({
      ...spanOf(origin),
      code,
      severity: code === 'weaker' && allowWeaker ? 'warning' : MEANINGS[code].severity,
      message: `${name}: ${message}`,
      witness: [],
      related: [],
    });
    return [
      ...changes.map(({ effect, message, origin }) => annotation(effect, message, origin)),
      ...(runs === undefined ? [] : [annotation('migration', runs, { option: [] })]),
    ];
  });
}

/** What is no longer written is shown at the list that it was in. */
function placeOf(now: DeclaredWorkflow, { node, rule, option }: Origin, oldTexts: ReadonlyMap<string, string>): Place {
  const { workflow, files, configs } = now;
  if (rule !== undefined) {
    const written = workflow.rules.find(({ id }) => id === rule);
    if (written) return atRule(written.source, ...option);
    // A manifest does not say where a rule came from, so this is the likeliest of the files that were edited.
    const edited = [{ file: files.declaration, call: now.call }, ...configs].filter(({ file }) => oldTexts.has(file));
    const { call } = edited.find(({ file }) => oldTexts.get(file)?.includes(rule)) ?? edited[0] ?? now;
    return keyOf(optionOf(call, 'rules'));
  }
  if (node === undefined) return atWorkflow(workflow, ...option);
  return workflow.sources.has(node) ? atNode(workflow, node, ...option) : keyOf(atWorkflow(workflow, 'steps'));
}

/** The text at the base of each declaration and config that has been edited since, by its absolute path. */
function editedSources(base: Commit, diffs: readonly WorkflowDiff[]): Map<string, string> {
  const files = new Set(diffs.flatMap(({ file, now }) => [file, ...(now?.configs.map((config) => config.file) ?? [])]));
  const paths = [...files].map((file) => shownPath(base.top, file));
  const texts = [...readFiles(base, paths)].map(([path, text]): [string, string] => [join(base.top, path), text]);
  return new Map(texts.filter(([file, text]) => text.replaceAll('\r', '') !== readText(file)?.replaceAll('\r', '')));
}
