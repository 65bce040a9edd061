import type { Graph } from '../../../../schemas/manifest/graph.js';
import type { ManifestNode, ManifestRule } from '../../../../schemas/manifest/manifest.js';
import { endingsOf } from '../../../../schemas/manifest/nodes.js';
import type { Breach } from '../../../analysis/prover.js';
import type { Wording } from '../../problem.js';
import { quote } from '../../words.js';
import { valuesLine } from '../conditions.js';

export type BreachBy<How> = Extract<Breach, { how: How }>;

/** Breaches with one cause. The first is shown in full, and `rule` is its rule. */
export interface Group {
  readonly graph: Graph<ManifestNode>;
  readonly rule: ManifestRule;
  readonly guarded: readonly string[];
  /** The guarded nodes that follow none of the others. What comes before these comes before all. */
  readonly earliest: readonly string[];
  /** Those, or the scopes that they are in, whichever can wait for this node. */
  waiters(other: ManifestNode): string[];
  readonly others: readonly { rule: string; label: string }[];
}

const OTHERS_SHOWN = 5;
const HOLD = "mode: 'suspend' to hold the step and ask a person";
/** A run that is ending asks nobody. */
const BLOCK = "mode: 'block' to fail the step if it breaks the rule";

/** The help gives what keeps the rule first: an edit, then a hold. Narrowing it guards fewer runs, so that is last. */
export function unproven(group: Group, breach: Breach, fault: string, witness: string[], fix: string): Wording {
  const { rule, others } = group;
  const canNarrow = breach.how === 'bypassed' && breach.skipped.length > 0 && rule.when === undefined;
  const narrow = canNarrow ? '; or, if the rule is not meant for such runs, say with `when` which it is for' : '';
  const also = others
    .slice(0, OTHERS_SHOWN)
    .map((other) => `${quote(other.label)}${other.rule === rule.id ? '' : ` against rule ${quote(other.rule)}`}`);
  const more = others.length > OTHERS_SHOWN ? ' and others' : '';
  return {
    code: 'rule-unproven',
    message: `rule ${quote(rule.id)} can be broken: ${quote(breach.node.label)} ${fault}`,
    witness: [
      ...witness,
      ...valuesLine(breach.scenario),
      ...(also.length > 0 ? [`also: ${also.join(', ')}${more}`] : []),
    ],
    help: `${fix}; or give the rule ${endingsOf(breach.node) ? BLOCK : HOLD}${narrow}`,
  };
}

export function itemIn(graph: Group['graph'], label: string): string {
  return graph.isInTool(label) ? 'call' : 'item';
}
