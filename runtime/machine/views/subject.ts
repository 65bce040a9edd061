import { valueAt } from '../../../schemas/manifest/condition.js';
import { isScope } from '../../../schemas/manifest/nodes.js';
import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import { isWork, reasonsFor } from '../../../schemas/manifest/subject.js';
import type { EventOf } from '../../../schemas/run/events.js';
import type { Artifact } from '../../../schemas/values/artifact.js';
import { artifactsIn } from '../../../schemas/values/find-artifacts.js';
import { child, groupByFirstKey, type Json, type Path } from '../../../schemas/values/json.js';
import { findFrom, membersOf, outputOf, readerAt, readValue, scopeOf } from '../lookup.js';
import type { ItemState, NodeState, RunState } from '../state.js';

// The log names the parts of a subject in `about` and does not repeat them, so it grows with the values, not with the
// asking. Each name is `input`, `item` or a label, perhaps with a dotted path, as in a condition.

export function subjectOf(
  state: RunState,
  node: NodeState,
  { kind, about, detail }: Pick<EventOf<'request-opened'>, 'kind' | 'about' | 'detail'>,
): Json {
  switch (kind) {
    case 'suspend':
      return detail ?? null;
    case 'approval':
    case 'hold':
    case 'budget':
      return pick((source) => readValue(state, node, source), pathsOf(about)) ?? {};
  }
}

/**
 * What a question at this node is about: what it declares, or else the nearest outputs upstream (the input, if there
 * are none), the forms and messages on the way to them, and the values that made the question necessary. In a scope it
 * also has the item, which is nearer than any output outside: the whole list is not put to each item's approver.
 */
export function aboutOf(state: RunState, node: NodeState): string[] {
  const { graph } = state.plan;
  const declared = graph.get(node.label);
  const item = node.within ? ['item'] : [];
  const prefilled = declared.kind === 'approval' ? Object.values(declared.prefill ?? {}) : [];
  if (declared.kind === 'approval' && declared.about) return [...new Set([...item, ...declared.about, ...prefilled])];
  const outputs = [...item];
  const onTheWay: string[] = [];
  const reached = new Set(declared.needs);
  for (const need of reached) {
    const upstream = graph.get(need);
    const value = readValue(state, node, need);
    if (isWork(upstream) && value !== undefined) outputs.push(need);
    else {
      if (upstream.kind === 'wait' && value !== undefined) onTheWay.push(need);
      else if (child(value, 'form') !== undefined) onTheWay.push(`${need}.form`);
      for (const earlier of upstream.needs) reached.add(earlier);
    }
  }
  const reasons = declared.kind === 'approval' ? reasonsFor(state.plan, declared) : [];
  return [...new Set([...(outputs.length > 0 ? outputs : ['input']), ...onTheWay, ...reasons, ...prefilled])];
}

/** What a request's form or reply starts from. A field whose path has no value starts empty. */
export function prefillOf(
  state: RunState,
  node: NodeState,
  { prefill, prefillFrom }: EventOf<'request-opened'>,
): Json | undefined {
  if (!prefillFrom) return prefill;
  const fields = Object.entries(prefillFrom).map(([field, path]) => [field, valueAt(path, readerAt(state, node))]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** The files in a subject, each once. */
export function artifactsOf(state: RunState, node: NodeState, about: readonly string[]): Artifact[] | undefined {
  const { manifest } = state.plan;
  const artifacts = new Map<string, Artifact>();
  for (const [source, paths] of groupByFirstKey(pathsOf(about))) {
    const found =
      source === 'input'
        ? artifactsIn(state.input, storedSchemaOf(manifest, undefined, 'input'), paths)
        : source === 'item' && node.within
          ? artifactsInItem(state, node.within, paths)
          : artifactsAt(state, findFrom(state, node, source), paths);
    for (const artifact of found) artifacts.set(`${artifact.sha256} ${artifact.path}`, artifact);
  }
  return artifacts.size > 0 ? [...artifacts.values()] : undefined;
}

function artifactsAt(state: RunState, node: NodeState | undefined, paths: Path[]): Artifact[] {
  const { manifest, graph } = state.plan;
  const value = outputOf(node);
  if (!node || value === undefined) return [];
  const declared = graph.get(node.label);
  switch (declared.kind) {
    case 'step':
      return artifactsIn(value, storedSchemaOf(manifest, declared, 'output'), paths);
    case 'wait':
      return artifactsIn(value, storedSchemaOf(manifest, declared, 'message'), paths);
    case 'approval':
      return artifactsIn(child(value, 'form'), storedSchemaOf(manifest, declared, 'form'), under(paths, 'form'));
    case 'each':
      return scopeOf(state, node.label).listed.flatMap((item, index) => {
        const inItem = under(paths, String(index));
        if (item.declined || inItem.length === 0) return [];
        const inOutputs = (member: NodeState): Artifact[] =>
          artifactsAt(state, member, under(under(inItem, 'outputs'), member.label));
        return [...artifactsInItem(state, item, under(inItem, 'item')), ...membersOf(state, item).flatMap(inOutputs)];
      });
    case 'check':
    case 'tool':
      return [];
  }
}

function artifactsInItem({ plan }: RunState, { scope, value }: ItemState, paths: Path[]): Artifact[] {
  const declared = plan.graph.get(scope.node.label);
  return isScope(declared) ? artifactsIn(value, declared.parsedItem, paths) : [];
}

/** What is left of the paths that take in this key. */
function under(paths: readonly Path[], key: string): Path[] {
  return paths.filter(([first = key]) => first === key).map((path) => path.slice(1));
}

function pathsOf(about: readonly string[]): Path[] {
  return about.map((name) => name.split('.'));
}

/** An object of only the parts at these paths, if any is there. An item of a list stands under its index. */
function pick(read: (key: string) => Json | undefined, paths: readonly Path[]): Json | undefined {
  const entries = [...groupByFirstKey(paths)].flatMap(([key, rests]): [string, Json][] => {
    const value = read(key);
    const part = rests.some((rest) => rest.length === 0) ? value : pick((inner) => child(value, inner), rests);
    return part === undefined ? [] : [[key, part]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
