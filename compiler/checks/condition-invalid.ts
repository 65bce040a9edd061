import { type Condition, splitKey } from '../../schemas/manifest/condition.js';
import { conditionOf, conditionOption } from '../../schemas/manifest/nodes.js';
import { fieldsOf } from '../../schemas/solver/shape.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { type ConditionFault, conditionFaults } from '../analysis/condition-faults.js';
import { hasOutput } from '../analysis/kinds.js';
import { followPath } from '../analysis/path-faults.js';
import { labelSeenFrom } from '../analysis/paths.js';
import * as say from '../diagnostics/catalogue/conditions.js';
import { keyOf, type Place, type Problem, within } from '../diagnostics/problem.js';
import { nearest, quote } from '../diagnostics/words.js';
import { atNode, atRule, type Lowered, type LoweredRule, sourceOf, usesOfRules } from '../lower/lowered.js';
import { modelOf } from '../lower/model.js';
import type { Analysis } from './analysis.js';
import type { Project } from './check.js';

/** One condition, as one workflow reads it. */
interface Reading {
  workflow: Lowered;
  condition: Condition;
  readers: readonly string[];
  owner: string;
  at: Place;
}

export function conditionInvalid(workflow: Lowered, { unreliable }: Analysis): Problem[] {
  const ofNodes = workflow.nodes.flatMap((node): Reading[] => {
    const condition = conditionOf(node);
    // The analysis has read every node's condition already, and a fault in one makes the node unreliable.
    if (condition === undefined || !unreliable.has(node.label)) return [];
    const option = conditionOption(node);
    const owner = `\`${option}\` of ${quote(node.label)}`;
    return [{ workflow, condition, readers: [node.label], owner, at: atNode(workflow, node.label, option) }];
  });
  const ofRules = workflow.rules.flatMap((rule) =>
    rule.source.origin === 'workflow' ? readingOf(workflow, rule) : [],
  );
  return [...ofNodes, ...ofRules].flatMap((reading) => faultsIn(reading).map((fault) => report(reading, fault)));
}

/** Where a config rule's key is missing, the rule applies. So the key is at fault only if it is right nowhere. */
export function configConditionInvalid({ workflows, configRules, complete }: Project): Problem[] {
  if (!complete) return [];
  const uses = usesOfRules(workflows);
  return configRules.flatMap((source) => {
    const readings = (uses.get(source) ?? []).flatMap(({ workflow, rule }) => readingOf(workflow, rule));
    const found = readings.flatMap((reading) => faultsIn(reading).map((fault) => ({ reading, fault })));
    return groupBy(found, ({ fault }) => `${fault.clause} ${fault.key}`).flatMap((faults) => {
      const [best = faults[0]] = faults.toSorted((left, right) => closeness(right.fault) - closeness(left.fault));
      return faults.length === readings.length ? { ...report(best.reading, best.fault), labels: [] } : [];
    });
  });
}

/** The workflow that comes closest to having the path is the one that the rule was written for. */
function closeness(fault: ConditionFault): number {
  if ('shape' in fault || fault.fault === 'opaque') return Number.MAX_SAFE_INTEGER;
  if (fault.fault !== 'no-field') return fault.fault === 'unknown' ? 0 : 1;
  const isSlip = nearest(splitKey(fault.key).path[fault.depth] ?? '', fieldsOf(fault.parent)) !== undefined;
  return 2 + 2 * fault.depth + Number(isSlip);
}

function readingOf(workflow: Lowered, { id, when: condition, guards: readers, source }: LoweredRule): Reading[] {
  if (condition === undefined || readers.length === 0) return [];
  return [{ workflow, condition, readers, owner: `\`when\` of rule ${quote(id)}`, at: atRule(source, 'when') }];
}

function faultsIn({ workflow, condition, readers }: Reading): ConditionFault[] {
  return conditionFaults(modelOf(workflow), condition, readers).filter((fault) => isOwnFault(workflow, fault, readers));
}

/** False if it may only follow from an error that has been reported elsewhere. */
export function isOwnFault(
  workflow: Lowered,
  { fault, key }: { fault: string; key: string },
  readers: readonly string[],
): boolean {
  const { source } = splitKey(key);
  if (fault === 'unknown') return workflow.hasAllNodes;
  if (source === 'input' || !workflow.graph.find(source)) return true;
  if (workflow.ambiguous.has(source)) return false;
  if (fault === 'not-upstream') return !readers.some((reader) => workflow.unordered.has(reader));
  const { unread } = sourceOf(workflow, source);
  return !['output', 'form', 'message'].some((option) => unread.has(option));
}

/** What the messages need to know of the node that reads a condition or a path. */
export function readerOf(workflow: Lowered, owner: string, label: string): say.Reader {
  const { graph } = workflow;
  const node = graph.get(label);
  return {
    owner,
    label,
    readable() {
      const givers = graph.visibleAt(label).filter(hasOutput);
      return ['input', ...(node.scope === undefined ? [] : ['item']), ...givers.reverse().map((other) => other.label)];
    },
    sourceWith: (field) =>
      ['item', 'input'].find((source) => {
        const shape = followPath(modelOf(workflow), source, [node]);
        return !('fault' in shape) && fieldsOf(shape).includes(field);
      }),
    waitsForReader: (source) => source === label || graph.isUpstream(label, source),
    waiterFor: (source) => labelSeenFrom(graph, graph.get(source), node),
  };
}

function report({ workflow, condition, readers, owner, at }: Reading, fault: ConditionFault): Problem {
  const [label = ''] = readers;
  const message = say.conditionInvalid(fault, readerOf(workflow, owner, label));
  const value = within(at, ...(Array.isArray(condition) ? [fault.clause] : []), fault.key);
  const place =
    'within' in fault ? within(value, ...fault.within) : fault.fault === 'impossible' ? value : keyOf(value);
  return { ...message, labels: [label], at: place };
}
