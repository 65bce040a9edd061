import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import { isWork, reasonsFor } from '../../../schemas/manifest/subject.js';
import type { EventOf } from '../../../schemas/run/events.js';
import type { Artifact } from '../../../schemas/values/artifact.js';
import { artifactsIn } from '../../../schemas/values/find-artifacts.js';
import { child, groupByFirstKey, type Json, type Path } from '../../../schemas/values/json.js';
import type { Plan } from '../plan.js';
import { type RunState, readValue } from '../state.js';

// The log names the parts of a subject in `about` and does not repeat them, so it grows with the values, not with the
// asking. Each name is `input` or a label, perhaps with a dotted path, as in a condition.

export function subjectOf(
  state: RunState,
  { kind, about, detail }: Pick<EventOf<'request-opened'>, 'kind' | 'about' | 'detail'>,
): Json {
  switch (kind) {
    case 'suspend':
      return detail ?? null;
    case 'approval':
    case 'hold':
    case 'budget':
      return pick((source) => readValue(state, source), pathsOf(about)) ?? {};
  }
}

/**
 * What a question at this node is about: what it declares, or else the nearest outputs upstream (the input, if there
 * are none), the forms on the way to them, and the values that made the question necessary.
 */
export function aboutOf(state: RunState, label: string): string[] {
  const { graph } = state.plan;
  const node = graph.get(label);
  if (node.kind === 'approval' && node.about) return node.about;
  const outputs: string[] = [];
  const forms: string[] = [];
  const reached = new Set(node.needs);
  for (const need of reached) {
    const upstream = graph.get(need);
    const value = readValue(state, need);
    if (isWork(upstream) && value !== undefined) outputs.push(need);
    else {
      if (child(value, 'form') !== undefined) forms.push(`${need}.form`);
      for (const earlier of upstream.needs) reached.add(earlier);
    }
  }
  const reasons = node.kind === 'approval' ? reasonsFor(state.plan, node) : [];
  return [...new Set([...(outputs.length > 0 ? outputs : ['input']), ...forms, ...reasons])];
}

/** The files in a subject, each once. */
export function artifactsOf(state: RunState, about: readonly string[], code: Plan): Artifact[] | undefined {
  const artifacts = new Map<string, Artifact>();
  for (const [source, paths] of groupByFirstKey(pathsOf(about))) {
    for (const artifact of artifactsAt(code, source, readValue(state, source), paths)) {
      artifacts.set(`${artifact.sha256} ${artifact.path}`, artifact);
    }
  }
  return artifacts.size > 0 ? [...artifacts.values()] : undefined;
}

function artifactsAt({ manifest, graph }: Plan, source: string, value: Json | undefined, paths: Path[]): Artifact[] {
  const node = graph.find(source);
  switch (node?.kind) {
    case undefined:
      return artifactsIn(value, storedSchemaOf(manifest, node, 'input'), paths);
    case 'step':
      return artifactsIn(value, storedSchemaOf(manifest, node, 'output'), paths);
    case 'approval': {
      const inForm = paths.filter(([key = 'form']) => key === 'form').map((path) => path.slice(1));
      return artifactsIn(child(value, 'form'), storedSchemaOf(manifest, node, 'form'), inForm);
    }
    case 'check':
      return [];
  }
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
