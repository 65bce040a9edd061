import { differencesOf } from '../../../schemas/manifest/field.js';
import { fieldsOfNode, fieldsOfRule } from '../../../schemas/manifest/fields.js';
import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { isGate, targetsOfNode } from '../../../schemas/manifest/nodes.js';
import { includesPart } from '../../../schemas/manifest/subject.js';
import { same } from '../../../schemas/values/json.js';
import type { CommandOf } from '../commands.js';
import type { Plan } from '../plan.js';
import { nodeOf, type RequestState, type RunState } from '../state.js';
import { aboutOf, subjectOf } from '../views/subject.js';

// What a run has that does not stand under another manifest. The table of fields says what each change does; this adds
// what depends on the state of the run.

/** Why a node cannot be kept, given the reasons for all that come before it. */
export function whyVoided(
  state: RunState,
  { plan, incompatible }: CommandOf<'migrate'>,
  node: ManifestNode,
  reasons: ReadonlyMap<string, string>,
): string | undefined {
  const old = state.plan.graph.find(node.label);
  if (!old) return 'it is new';
  if (old.kind !== node.kind) return `its kind changed from ${old.kind} to ${node.kind}`;
  if (!waitsForAll(plan, old) || !waitsForAll(state.plan, node)) return 'what it waits for changed';
  for (const { field } of differencesOf(old, node, fieldsOfNode(node))) {
    if (typeof field.migration === 'object') return field.migration.redo;
  }
  const problem = incompatible.get(node.label);
  if (problem !== undefined) return `its value no longer fits (${problem})`;
  const upstream = node.needs.find((need) => reasons.has(need));
  return whyStranded(state, plan, node) ?? (upstream === undefined ? undefined : `it follows "${upstream}"`);
}

function waitsForAll(plan: Plan, { label, needs }: ManifestNode): boolean {
  return needs.every((need) => plan.graph.isUpstream(need, label));
}

/** Why a node could not have come to where it is under the new manifest. */
function whyStranded(state: RunState, plan: Plan, node: ManifestNode): string | undefined {
  const { status, current, round, lastYes } = nodeOf(state, node.label);
  const target = current.refusal?.target;
  if (target !== undefined && !targetsOfNode(node).includes(target)) return 'its no lost its target';
  if (target !== undefined && isGate(node) && node.onExhausted !== 'ask') return 'nobody may pay for its no any more';
  switch (node.kind) {
    case 'step': {
      const isSuspended = current.resuming || (status === 'waiting' && current.started);
      return !node.suspend && isSuspended ? 'it can no longer suspend' : undefined;
    }
    case 'check':
      return undefined;
    case 'approval':
      if (status !== 'passed') return undefined;
      if (!node.keepIfUnchanged && lastYes && lastYes.opened.round < round) return 'its yes is no longer kept';
      return showsMore(state, plan, node.label) ? 'it shows more than was approved' : undefined;
  }
}

/** Both sides are worked out from their manifests, since an earlier release may have shown less for the same one. */
function showsMore(state: RunState, plan: Plan, label: string): boolean {
  const shown = aboutOf(state, label);
  const added = aboutOf({ ...state, plan }, label).filter((part) => !shown.some((whole) => includesPart(whole, part)));
  const subject = (about: string[]): unknown => subjectOf(state, { kind: 'approval', about });
  return added.length > 0 && !same(subject(shown), subject([...shown, ...added]));
}

/** Whether an open request of a node that is kept would be asked on other terms now. */
export function isOutdated(state: RunState, plan: Plan, request: RequestState, revoked: readonly string[]): boolean {
  const { kind, label, rules = [] } = request.opened;
  const node = plan.graph.get(label);
  const hasNewTerms = (): boolean =>
    differencesOf(state.plan.graph.get(label), node, fieldsOfNode(node)).some(({ field }) => field.migration === 'ask');
  switch (kind) {
    case 'hold': {
      const guards = plan.guards.get(label) ?? [];
      const hasNewRules = rules.some(({ id }) => revoked.includes(id) || !guards.some((rule) => rule.id === id));
      return hasNewRules || showsMore(state, plan, label);
    }
    case 'approval':
    case 'budget':
      return hasNewTerms() || showsMore(state, plan, label);
    case 'suspend':
      return hasNewTerms();
  }
}

/** The rules that have gone or changed, so that a yes to one of their holds no longer counts. */
export function revokedRules(state: RunState, { manifest }: Plan): string[] {
  return state.plan.manifest.rules
    .filter((old) => {
      const rule = manifest.rules.find(({ id }) => id === old.id);
      return !rule || differencesOf(old, rule, fieldsOfRule(old)).some(({ field }) => field.migration !== 'keep');
    })
    .map(({ id }) => id);
}
