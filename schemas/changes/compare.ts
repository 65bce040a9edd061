import type { Manifest } from '../manifest/manifest.js';
import { isGate } from '../manifest/nodes.js';
import { same } from '../values/json.js';
import type { Effect, LocatedChange, Origin } from './change.js';

const WORDING = ['description', 'question', 'maxRounds', 'status', 'provedBy'];

/** What has changed between two versions of a workflow, the weaker first. A workflow that is new or gone has one. */
export function compareManifests(before: Manifest | undefined, after: Manifest | undefined): LocatedChange[] {
  const workflow = (after ?? before)?.name ?? '';
  const change = (effect: Effect, message: string, origin: Origin): LocatedChange => {
    return { workflow, label: origin.node ?? null, effect, message, witness: null, origin };
  };
  if (!after) return before ? [change('weaker', 'the workflow has gone', { option: [] })] : [];
  if (!before) return [change('neutral', 'the workflow is new', { option: [] })];
  const fields = (name: string, old: object, now: object, where: Omit<Origin, 'option'>): LocatedChange[] =>
    [...new Set([...Object.keys(old), ...Object.keys(now)])]
      .filter((key) => !WORDING.includes(key) && !same(Reflect.get(old, key), Reflect.get(now, key)))
      .map((key) => change('weaker', `${name} has another ${key}`, { ...where, option: [key] }));
  return [
    ...before.nodes.flatMap((old) => {
      const node = old.label;
      const now = after.nodes.find(({ label }) => label === node);
      if (now) return fields(node, old, now, { node });
      return [change(isGate(old) ? 'weaker' : 'neutral', `${node} has gone`, { node, option: [] })];
    }),
    ...before.rules.flatMap((old) => {
      const rule = old.id;
      const now = after.rules.find(({ id }) => id === rule);
      if (now) return fields(`rule ${rule}`, old, now, { rule });
      return [change('weaker', `rule ${rule} has gone`, { rule, option: [] })];
    }),
  ].sort((left, right) => Number(right.effect === 'weaker') - Number(left.effect === 'weaker'));
}
