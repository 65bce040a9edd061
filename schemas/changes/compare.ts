import type { Manifest } from '../manifest/manifest.js';
import { isIrreversible } from '../manifest/nodes.js';
import { Versions } from '../solver/versions.js';
import type { Witness } from '../solver/witness.js';
import { same } from '../values/json.js';
import type { Effect, LocatedChange, Origin } from './change.js';
import { editsOf } from './edits.js';
import { lossesOfEndings } from './endings.js';
import { type Loss, nameAll } from './loss.js';
import { lossByNewStep, lossesOfNodes } from './nodes.js';
import { lossesOfOrder } from './order.js';
import { lossesOfPeople } from './people.js';
import { findRenames, renamed } from './renames.js';
import { lossesOfRules } from './rules.js';
import { lossesOfScopes } from './scopes.js';
import { lossesOfSubjects } from './subjects.js';
import { lossesOfWaits } from './waits.js';

const ANALYSES = [
  lossesOfNodes,
  lossesOfOrder,
  lossesOfPeople,
  lossesOfSubjects,
  lossesOfRules,
  lossesOfScopes,
  lossesOfWaits,
  lossesOfEndings,
];

/**
 * What has changed between two versions of a workflow, by its effect: the weaker first, then the stricter, then the
 * neutral. Without `before` the workflow is new, and without `after` it has gone.
 */
export function compareManifests(before: Manifest | undefined, after: Manifest | undefined): LocatedChange[] {
  const workflow = (after ?? before)?.name ?? '';
  const changes = new Map<string, LocatedChange>();
  const add = (effect: Effect, words: string, { origin, label, witness }: Omit<Loss, 'weaker'>): void => {
    const values = witness?.values.length ? nameAll(witness.values) : null;
    const message = words + qualifier(witness, values);
    if (changes.has(message)) return;
    changes.set(message, { workflow, label: label ?? origin.node ?? null, effect, message, witness: values, origin });
  };
  const whole = { origin: { option: [] } };

  if (!after) {
    if (before) add('weaker', 'the workflow has gone', whole);
  } else if (!before) {
    const versions = new Versions({ ...after, nodes: [], rules: [] }, after);
    for (const loss of after.nodes.flatMap(({ label }) => lossByNewStep(versions, label)))
      add('weaker', loss.weaker, loss);
    add('neutral', 'the workflow is new', whole);
  } else if (!same(before, after)) compareVersions(before, after, add);
  return [...changes.values()];
}

type Add = (effect: Effect, words: string, details: Omit<Loss, 'weaker'>) => void;

function compareVersions(before: Manifest, after: Manifest, add: Add): void {
  const renames = findRenames(before, after);
  const old = renamed(before, renames);
  const [forward, backward] = [new Versions(old, after), new Versions(after, old)];
  const newLabels = new Set(renames.values());
  const newSteps = after.nodes.filter(({ label }) => {
    const former = forward.before.graph.find(label);
    return former?.kind !== 'step' || (newLabels.has(label) && !isIrreversible(former));
  });
  const losses = [
    ...ANALYSES.flatMap((analyse) => analyse(forward)),
    ...newSteps.flatMap(({ label }) => lossByNewStep(forward, label)),
  ];
  for (const loss of losses) add('weaker', loss.weaker, loss);

  // An edit that is weaker in one way and stricter in another is weaker.
  const weakened = new Set(losses.map(({ origin }) => keyOf(origin)));
  const gains = ANALYSES.flatMap((analyse) => analyse(backward)).filter(
    ({ origin, stricter, witness }) => stricter && !witness?.undecided && !weakened.has(keyOf(origin)),
  );
  for (const gain of gains) add('stricter', gain.stricter ?? '', gain);

  for (const [was, node] of renames)
    add('neutral', `${node} takes the place of ${was}`, { origin: { node, option: [] } });
  const explained = new Set([...weakened, ...gains.map(({ origin }) => keyOf(origin))]);
  for (const { origin, message } of editsOf(forward)) {
    const outer = { ...origin, option: origin.option.slice(0, 1) };
    if (!explained.has(keyOf(origin)) && !explained.has(keyOf(outer))) add('neutral', message, { origin });
  }
}

function qualifier(witness: Witness | undefined, values: string | null): string {
  if (witness?.undecided) return ', for all that Remand can tell: the conditions are too tangled';
  return values === null ? '' : ` for ${values}`;
}

function keyOf({ node, rule, option }: Origin): string {
  return JSON.stringify([node, rule, option]);
}
