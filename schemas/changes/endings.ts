import { differencesOf, weakens } from '../manifest/field.js';
import { WORKFLOW_FIELDS } from '../manifest/fields.js';
import type { Ending, ManifestNode } from '../manifest/manifest.js';
import { canDecline, endingsOf, hasUndo, isGate, isIrreversible } from '../manifest/nodes.js';
import { negate } from '../solver/satisfy.js';
import { mayStartEarly, type Version, type Versions } from '../solver/versions.js';
import { findWitness } from '../solver/witness.js';
import { alwaysRuns, isControl, type Loss, lossOf, nameAll } from './loss.js';

/** What holds for the run as a whole: the key that it keeps until it ends, its undos and its `finally` steps. */
export function lossesOfEndings(versions: Versions): Loss[] {
  const { before, after, pairs } = versions;
  return [
    ...differencesOf(before.manifest, after.manifest, WORKFLOW_FIELDS)
      .filter(weakens)
      .map((difference) => lossOf('the workflow', {}, difference)),
    ...pairs.flatMap((pair) => lossByEndings(versions, pair.before, pair.after)),
    ...lossesByOtherEnding(versions),
    ...lossesOfUndos(versions),
  ];
}

/** A `finally` step is listed after every gate, but only in a run that passes have they all said yes. */
function lossByEndings({ before, after }: Versions, old: ManifestNode, node: ManifestNode): Loss[] {
  const { label } = node;
  const [was = [], is = []] = [old, node].map((each): readonly Ending[] => endingsOf(each) ?? ['passed']);
  const canHappen = (ending: Ending): boolean =>
    ending !== 'declined' || after.graph.sorted.some((gate) => canDecline(gate) && gate.scope === undefined);
  const added = is.filter((ending) => !was.includes(ending) && canHappen(ending));
  if (added.length === 0) return [];
  const wasGuarded = !mayStartEarly(old) && before.graph.nearestUpstream(label, isControl) !== undefined;
  if (!wasGuarded && !isIrreversible(old)) return [];
  const when = `when the run ends as ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(added)}`;
  const origin = { node: label, option: ['on'] };
  return [{ origin, weaker: `${label} now starts ${when}`, stricter: `${label} no longer starts ${when}` }];
}

/** A no or a failure that ends the run in another way starts other `finally` steps, and may start no undo. */
function lossesByOtherEnding({ before, after, pairs }: Versions): Loss[] {
  const startedBy = (ending: Ending, former?: Ending): string[] =>
    pairs.flatMap(({ before: old, after: node }) => {
      const isNew = endingsOf(node)?.includes(ending) && !(former && endingsOf(old)?.includes(former));
      return isNew && isIrreversible(node) ? node.label : [];
    });
  const lossOfStart = (labels: string[], cause: string, origin: Loss['origin']): Loss[] =>
    labels.map((label) => ({
      label,
      origin,
      weaker: `${label} now starts after ${cause}`,
      stricter: `${label} no longer starts after ${cause}`,
    }));
  const losses = pairs.flatMap(({ before: old, after: node }) => {
    if (!isGate(old) || !isGate(node) || canDecline(old) === canDecline(node)) return [];
    const started = canDecline(node)
      ? node.scope
        ? []
        : startedBy('declined', 'failed')
      : startedBy('failed', old.scope ? 'passed' : 'declined');
    const option = [old.final === node.final ? 'onExhausted' : 'final'];
    return lossOfStart(started, `a no at ${node.label}`, { node: node.label, option });
  });
  if (before.manifest.onFailure === after.manifest.onFailure) return losses;
  const origin = { option: ['onFailure'] };
  if (after.manifest.onFailure) return [...losses, ...lossOfStart(startedBy('failed'), 'any failure', origin)];
  const undone = pairs.filter((pair) => hasUndo(pair.before) && hasUndo(pair.after)).map((pair) => pair.after.label);
  if (undone.length === 0) return losses;
  const [weaker, stricter] = [`no longer undoes ${nameAll(undone)}`, `now undoes ${nameAll(undone)}`];
  return [...losses, { origin, weaker: `a step that fails ${weaker}`, stricter: `a step that fails ${stricter}` }];
}

/** Nothing upstream of an irreversible step that has passed is undone, so a new or earlier one shortens an undo's reach. */
function lossesOfUndos(versions: Versions): Loss[] {
  const { before, after, pairs } = versions;
  const undoable = pairs.filter((pair) => hasUndo(pair.before) && hasUndo(pair.after)).map((pair) => pair.after.label);
  if (undoable.length === 0) return [];
  const [oldPoints = [], points = []] = [before, after].map(({ graph }) =>
    graph.sorted.filter((node) => isIrreversible(node) && !endingsOf(node)).map(({ label }) => label),
  );
  const wasPoint = new Set(oldPoints);
  return points.flatMap((point): Loss[] => {
    const isAsBefore = wasPoint.has(point) && versions.isSteady(point);
    if ((isAsBefore && versions.keepsAncestors('after', point)) || isLast(after, point)) return [];
    const earlier = oldPoints.filter((old) => old === point || after.graph.isVisible(old, point));
    // What came before a step that always ran was past undoing already, and needs no search.
    const sure = earlier.findLast((old) => alwaysRuns(before.graph.get(old)));
    const wasPastUndoing = (label: string): boolean =>
      (sure !== undefined && before.graph.isUpstream(label, sure)) ||
      (isAsBefore && before.graph.isUpstream(label, point));
    const lost = undoable.flatMap((label) => {
      if (!after.graph.isUpstream(label, point) || wasPastUndoing(label)) return [];
      const passed = earlier.filter((old) => before.graph.isUpstream(label, old));
      const witness = findWitness(versions, (claims) => {
        const wasPast = { any: passed.map((old) => claims.runs('before', old)) };
        const runs = [claims.runs('before', label), claims.runs('after', label), claims.runs('after', point)];
        return { all: [...runs, negate(wasPast)] };
      });
      return witness ? [{ label, witness }] : [];
    });
    const [first] = lost;
    if (!first) return [];
    const weaker = `once ${point} has passed, nothing undoes ${nameAll(lost.map(({ label }) => label))}`;
    const witness = lost.length === 1 ? first.witness : undefined;
    return [{ label: first.label, origin: { node: point, option: ['irreversible'] }, witness, weaker }];
  });
}

/** Once it has passed, nothing is left that could fail or be refused. */
function isLast({ graph }: Version, label: string): boolean {
  return graph.sorted.every((node) => node.label === label || endingsOf(node) || graph.isUpstream(node.label, label));
}
