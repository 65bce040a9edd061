import { keysOfCondition, splitKey } from '../manifest/condition.js';
import { differencesOf, weakens } from '../manifest/field.js';
import { fieldsOfNode } from '../manifest/fields.js';
import type { ManifestNode } from '../manifest/manifest.js';
import { conditionOf, isGate, isIrreversible } from '../manifest/nodes.js';
import { rulesWith } from '../manifest/rule-index.js';
import { negate } from '../solver/satisfy.js';
import { mayStartEarly, type Version, type Versions } from '../solver/versions.js';
import { type Claim, type Claims, findWitness } from '../solver/witness.js';
import { alwaysRuns, isControl, isTimedWait, type Loss, lossOf, originOfSkip } from './loss.js';
import { lossByMove } from './scopes.js';

// Which nodes there are, and the values for which each runs.

export function lossesOfNodes(versions: Versions): Loss[] {
  return [
    ...versions.before.graph.sorted
      // A tool need never be called, so its gates guard nothing once all of it has gone.
      .filter(({ label }) => !isInToolThatHasGone(versions, label))
      .flatMap((old) => lossByRemoval(old, versions.after.graph.find(old.label))),
    ...versions.pairs.flatMap(({ before: old, after: node }) => [
      ...differencesOf(old, node, fieldsOfNode(node))
        .filter(weakens)
        .map((difference) => lossOf(node.label, { node: node.label }, difference)),
      ...(versions.isSteady(node.label) || lossByMove(versions, old, node).length > 0
        ? []
        : lossesByCondition(versions, old)),
    ]),
  ];
}

function isInToolThatHasGone({ before, after }: Versions, label: string): boolean {
  const { scope = '' } = before.graph.get(label);
  return before.graph.isInTool(label) && !before.graph.members(scope).some((member) => after.graph.find(member.label));
}

function lossByRemoval(old: ManifestNode, node: ManifestNode | undefined): Loss[] {
  const { label, kind } = old;
  const origin = { node: label, option: [] };
  if (node?.kind === kind) return [];
  if (node) return [{ origin, weaker: `${label} has changed from ${kind} to ${node.kind}` }];
  if (!isControl(old)) return [];
  return [{ origin, weaker: `the ${kind} ${label} has gone`, stricter: `the ${kind} ${label} is new` }];
}

function lossesByCondition(versions: Versions, old: ManifestNode): Loss[] {
  const skipped = isControl(old) ? lossBySkip(versions, old) : [];
  return old.kind === 'step' ? [...skipped, ...lossByStart(versions, old), ...lossByAbsence(versions, old)] : skipped;
}

/** Even if nothing follows a gate, the run now passes without it. A value that was refused used to pass no gate. */
function lossBySkip(versions: Versions, { label, kind, scope = '' }: ManifestNode): Loss[] {
  const isCall = versions.after.graph.isInTool(label);
  const witness = findWitness(versions, (claims) => ({
    all: [
      !isCall || claims.runs('after', scope),
      { any: [claims.runs('before', label), claims.readsNewValue()] },
      negate(claims.runs('after', label)),
    ],
  }));
  if (!witness) return [];
  const [skipped, run] = kind === 'approval' ? ['waived', 'is now asked'] : ['skipped', 'now runs'];
  const origin = originOfSkip(versions, label);
  return [{ label, origin, witness, weaker: `${label} is now ${skipped}`, stricter: `${label} ${run}` }];
}

/** A step's condition is a control if the step is irreversible, or if it kept the step to what people had allowed. */
function lossByStart(versions: Versions, old: ManifestNode): Loss[] {
  const { before, after } = versions;
  const { label } = old;
  const readsAnswer = keysOfCondition(conditionOf(old)).some((key) => {
    const source = before.graph.find(splitKey(key).source);
    return source?.kind === 'approval' || source?.kind === 'wait' || (mayStartEarly(old) && source?.kind === 'check');
  });
  const isGuarded = isIrreversible(old) || readsAnswer;
  const isNew = (claims: Claims): Claim => ({
    all: [negate(claims.runs('before', label)), claims.runs('after', label)],
  });
  // The first search is far the smaller, since it leaves out the gates, and there is usually no need for the second.
  const started =
    findWitness(versions, isNew) &&
    findWitness(versions, (claims) => {
      const gates = after.graph.ancestors(label).filter((node) => isGate(node) || node.kind === 'wait');
      const wasSkipped = negate(claims.runs('before', label));
      const skipsGate = { any: gates.map((gate) => negate(claims.runs('after', gate.label))) };
      return { all: [wasSkipped, claims.runs('after', label), isGuarded || skipsGate] };
    });
  const witness =
    started ??
    (isIrreversible(old)
      ? findWitness(versions, (claims) => ({ all: [startsUnasked(claims, after, label), claims.readsNewValue()] }))
      : undefined);
  const origin = originOfSkip(versions, label);
  const weaker = `${label} now starts${isGuarded ? '' : ' past a gate that is skipped'}`;
  return witness ? [{ label, origin, witness, weaker, stricter: `${label} no longer starts` }] : [];
}

/**
 * A check is given every output upstream, and nothing shows which of them it reads. A wait for a length of time lets
 * earlier work soak, and holds nothing back if that work was not done.
 */
function lossByAbsence(versions: Versions, { label }: ManifestNode): Loss[] {
  const { graph } = versions.before;
  const stops = (claims: Claims): Claim[] => [claims.runs('before', label), negate(claims.runs('after', label))];
  // This one search spares one for each later node.
  if (!findWitness(versions, (claims) => ({ all: stops(claims) }))) return [];
  const hasOutput = versions.schemaOf('before', label) !== undefined;
  const later = versions.pairs.map(({ after }) => after).filter((node) => graph.isUpstream(label, node.label));
  const checks = later.filter((node) => hasOutput && node.kind === 'check');
  for (const node of [...checks, ...later.filter(isTimedWait)]) {
    if (graph.isInTool(label) && !versions.canRead('before', label, node.label)) continue;
    const witness = findWitness(versions, (claims) => ({
      all: [...stops(claims), claims.runs('before', node.label), claims.runs('after', node.label)],
    }));
    if (!witness) continue;
    const [weaker, stricter] =
      node.kind === 'check'
        ? [`${node.label} now runs without the output of ${label}`, `${node.label} now has the output of ${label}`]
        : [`${node.label} now counts its time without ${label}`, `${node.label} now counts its time from ${label}`];
    return [{ label: node.label, origin: originOfSkip(versions, label), witness, weaker, stricter }];
  }
  return [];
}

/** For a step that the first version lacks. */
export function lossByNewStep(versions: Versions, label: string): Loss[] {
  if (!isIrreversible(versions.after.graph.get(label))) return [];
  const witness = findWitness(versions, (claims) => startsUnasked(claims, versions.after, label));
  const weaker = `${label} is new and irreversible, and has no person before it`;
  return witness ? [{ origin: { node: label, option: ['irreversible'] }, witness, weaker }] : [];
}

/** A rule that asks for a person stops or holds the step if there is none. */
function startsUnasked(claims: Claims, { manifest, graph }: Version, label: string): Claim {
  const approvals: ManifestNode[] = [];
  for (const node of graph.nearestFirst(label)) {
    if (node.kind !== 'approval' || !graph.isYesFor(node.label, label)) continue;
    if (alwaysRuns(node) && !mayStartEarly(graph.get(label))) return false;
    approvals.push(node);
  }
  const rules = rulesWith(manifest, 'guards', label).filter(
    ({ kind, mode }) => kind === 'requireHumanBefore' && mode !== 'warn',
  );
  const asked = [
    ...approvals.reverse().map((approval) => claims.hasPassed('after', approval.label, label)),
    ...rules.map((rule) => claims.applies('after', rule, label)),
  ];
  return { all: [claims.runs('after', label), negate({ any: asked })] };
}
