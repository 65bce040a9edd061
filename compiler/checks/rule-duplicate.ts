import { groupBy } from '../analysis/group-by.js';
import * as say from '../diagnostics/catalogue/rules.js';
import type { Finding } from '../diagnostics/finding.js';
import { atRule, type Lowered, type RuleSource } from '../lower/lowered.js';
import type { Project } from './check.js';

export function ruleDuplicate(workflow: Lowered): Finding[] {
  return [...clashes(workflow)].flatMap(([source, finding]) => (source.origin === 'workflow' ? finding : []));
}

/** Two rules of a config clash in every workflow that it guards, and are reported once. */
export function configRuleDuplicate({ workflows }: Project): Finding[] {
  const all = new Map(workflows.flatMap((workflow) => [...clashes(workflow)]));
  return [...all].flatMap(([source, finding]) => (source.origin === 'config' ? finding : []));
}

function clashes({ rules }: Lowered): Map<RuleSource, Finding> {
  // A config's rule keeps the id, since other workflows depend on it.
  const ordered = (['config', 'workflow'] as const).flatMap((origin) =>
    rules.filter(({ source }) => source.origin === origin),
  );
  return new Map(
    groupBy(ordered, ({ id }) => id).flatMap(([first, ...rest]) =>
      rest.map(({ id, source }): [RuleSource, Finding] => {
        const related = { at: atRule(first.source, 'id'), message: 'first used here' };
        return [source, { ...say.ruleDuplicate(id), labels: [], at: atRule(source, 'id'), related }];
      }),
    ),
  );
}
