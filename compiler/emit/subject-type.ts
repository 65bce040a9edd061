import { keysOfCondition, splitKey } from '../../schemas/manifest/condition.js';
import type { Manifest, ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import { includesPart, isWork, reasonsFor } from '../../schemas/manifest/subject.js';
import { groupByFirstKey, type Path } from '../../schemas/values/json.js';
import { hasOutput, isApproval } from '../analysis/kinds.js';
import type { Sources } from './sources.js';

/** Following a longer way for each gate would cost the square of a workflow's length. */
const MOST_NODES_ON_THE_WAY = 100;

/** The names that a subject may have, and those of them that it is made of in every run. */
interface Names {
  readonly possible: readonly string[];
  readonly certain: readonly string[];
}

/** The type of what a question at this node shows. It mirrors `aboutOf`, which picks that in a run. */
export function subjectType(
  sources: Sources,
  manifest: Manifest,
  node: ManifestNode,
  holds: readonly ManifestRule[] = [],
): string {
  const names = namesAt(sources, manifest, node);
  if (!names) return 'Record<string, unknown>';
  const read = holds.flatMap(({ when }) => keysOfCondition(when)).map((key) => splitKey(key).source);
  const possible = new Set([...names.possible, ...read.filter((source) => sources.typeOf(source, node))]);
  const present = names.certain.filter((name) => sources.isAlwaysThere(name, node));

  const objectOf = (prefix: Path, paths: readonly Path[]): string => {
    const fields = [...groupByFirstKey(paths)].map(([key, rests]) => {
      const name = [...prefix, key].join('.');
      const parts = rests.filter((rest) => rest.length > 0);
      const whole = parts.length < rests.length ? [sources.typeOf(name, node) ?? 'never'] : [];
      const some = parts.length > 0 && !names.certain.includes(name) ? [objectOf([...prefix, key], parts)] : [];
      const isRequired = present.some((other) => includesPart(name, other));
      return `${JSON.stringify(key)}${isRequired ? '' : '?'}: ${[...whole, ...some].join(' | ')}`;
    });
    return `{ ${fields.join('; ')} }`;
  };
  return objectOf(
    [],
    [...possible].map((name) => name.split('.')),
  );
}

function namesAt(sources: Sources, manifest: Manifest, node: ManifestNode): Names | undefined {
  const item = node.scope === undefined ? [] : ['item'];
  const prefilled = isApproval(node) ? Object.values(node.prefill ?? {}) : [];
  if (isApproval(node) && node.about) {
    const names = [...item, ...node.about, ...prefilled];
    return { possible: names, certain: names };
  }
  const isSure = ({ label }: ManifestNode): boolean => sources.isAlwaysThere(label, node);
  const farthest = wayTo(sources, node, isSure);
  const nearest = wayTo(sources, node, hasOutput);
  if (!farthest || !nearest) return undefined;
  const reasons = isApproval(node) ? reasonsFor({ manifest, graph: sources.graph }, node) : [];
  const namesOn = (way: readonly ManifestNode[], isWorkShown: (work: ManifestNode) => boolean): string[] => [
    ...item,
    ...(item.length > 0 || way.filter(isWork).some(isWorkShown) ? [] : ['input']),
    ...way.filter(hasOutput).flatMap((on) => (isApproval(on) ? (on.form ? `${on.label}.form` : []) : on.label)),
    ...reasons,
    ...prefilled,
  ];
  return { possible: namesOn(farthest, isSure), certain: namesOn(nearest, hasOutput) };
}

/** The nodes upstream, as far as the work at which `stops` is true. */
function wayTo(
  { graph }: Sources,
  node: ManifestNode,
  stops: (work: ManifestNode) => boolean,
): ManifestNode[] | undefined {
  const reached = new Set(node.needs.map((need) => graph.get(need)));
  for (const upstream of reached) {
    if (reached.size > MOST_NODES_ON_THE_WAY + node.needs.length) return undefined;
    if (!isWork(upstream) || !stops(upstream)) for (const need of upstream.needs) reached.add(graph.get(need));
  }
  return [...reached];
}
