import { groupBy } from '../../schemas/values/group-by.js';
import * as say from '../diagnostics/catalogue/rules.js';
import type { Problem } from '../diagnostics/problem.js';
import { atRule, type Lowered, type RuleSource } from '../lower/lowered.js';
import type { Project } from './check.js';

export function ruleDuplicate(workflow: Lowered): Problem[] {
  return [...clashes(workflow)].flatMap(([source, problem]) => (source.origin === 'workflow' ? problem : []));
}

/** Two rules of a config clash in every workflow that it guards, and are reported once. */
export function configRuleDuplicate({ workflows }: Project): Problem[] {
  const all = new Map(workflows.flatMap((workflow) => [...clashes(workflow)]));
  return [...all].flatMap(([source, problem]) => (source.origin === 'config' ? problem : []));
}

function clashes({ rules }: Lowered): Map<RuleSource, Problem> {
  // A config's rule keeps the id, since other workflows depend on it.
  const ordered = (['config', 'workflow'] as const).flatMap((origin) =>
    rules.filter(({ source }) => source.origin === origin),
  );
  return new Map(
    groupBy(ordered, ({ id }) => id).flatMap(([first, ...rest]) =>
      rest.map(({ id, source }): [RuleSource, Problem] => {
        const related = { at: atRule(first.source, 'id'), message: 'first used here' };
        return [source, { ...say.ruleDuplicate(id), labels: [], at: atRule(source, 'id'), related }];
      }),
    ),
  );
}
