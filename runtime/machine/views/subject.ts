import type { EventOf } from '../../../schemas/run/events.js';
import { type Artifact, artifactsIn } from '../../../schemas/values/artifact.js';
import type { Json, JsonObject } from '../../../schemas/values/json.js';
import type { Plan } from '../plan.js';
import { type RunState, readValue } from '../state.js';

/** The log names the parts of a subject and does not repeat them, so it grows with the values, not with the asking. */
export function subjectOf(
  state: RunState,
  { kind, about, detail }: Pick<EventOf<'request-opened'>, 'kind' | 'about' | 'detail'>,
): Json {
  if (kind === 'suspend') return detail ?? null;
  const subject: JsonObject = {};
  for (const source of about) {
    const value = readValue(state, source);
    if (value !== undefined) subject[source] = value;
  }
  return subject;
}

/** What a question at this node is about: what it declares, or else the nearest outputs upstream, or else the input. */
export function aboutOf(state: RunState, label: string): string[] {
  const { graph } = state.plan;
  const node = graph.get(label);
  if (node.kind === 'approval' && node.about) return node.about;
  const found: string[] = [];
  const reached = new Set(node.needs);
  for (const need of reached) {
    const upstream = graph.get(need);
    if (upstream.kind === 'step' && readValue(state, need) !== undefined) found.push(need);
    else for (const earlier of upstream.needs) reached.add(earlier);
  }
  return found.length > 0 ? found : ['input'];
}

export function artifactsOf(state: RunState, about: readonly string[], code: Plan): Artifact[] | undefined {
  const artifacts = about.flatMap((source) => {
    if (source === 'input') return artifactsIn(state.started.input, code.manifest.input);
    const node = code.graph.get(source);
    return artifactsIn(readValue(state, source), node.kind === 'step' ? node.output : undefined);
  });
  return artifacts.length > 0 ? artifacts : undefined;
}
