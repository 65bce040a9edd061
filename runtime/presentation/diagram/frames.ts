import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { endingsOf, isScope } from '../../../schemas/manifest/nodes.js';

// What is drawn around and between the nodes. A workflow that does not compile is drawn too, so this needs no `Graph`.

/** Nodes that are drawn inside one border: a scope with its members, or the `finally` steps. */
export interface Frame {
  kind: 'scope' | 'finally';
  labels: string[];
}

export interface Edge {
  from: string;
  to: string;
  /** It leads into the `finally` steps, which run even if `from` has not passed. */
  isEnding: boolean;
  /** It leads from a step to one of its tools, whose results come back. */
  isCall?: boolean;
}

export function framesOf(nodes: readonly ManifestNode[]): Frame[] {
  const scopes = new Map(nodes.filter(isScope).map(({ label }) => [label, [label]]));
  for (const { label, scope } of nodes) if (scope !== undefined) scopes.get(scope)?.push(label);
  const last = nodes.filter(endingsOf).map(({ label }) => label);
  const frames = [...scopes.values()].map((labels): Frame => ({ kind: 'scope', labels }));
  return last.length > 0 ? [...frames, { kind: 'finally', labels: last }] : frames;
}

/** A scope's own box leads to its first members, and what follows the scope hangs from its last ones. */
export function edgesOf(nodes: readonly ManifestNode[]): Edge[] {
  const needed = new Set(nodes.flatMap(({ needs }) => needs));
  const last = new Set(nodes.filter(endingsOf).map(({ label }) => label));
  const exits = new Map<string, string[]>(nodes.filter(isScope).map(({ label }) => [label, []]));
  for (const { label, scope } of nodes) if (scope !== undefined && !needed.has(label)) exits.get(scope)?.push(label);
  const exitsOf = (need: string): string[] => {
    const members = exits.get(need) ?? [];
    return members.length > 0 ? members : [need];
  };
  return nodes.flatMap((node): Edge[] => {
    const { label: to, needs, scope } = node;
    if (node.kind === 'tool') return node.caller ? [{ from: node.caller, to, isEnding: false, isCall: true }] : [];
    const sources = scope !== undefined && needs.length === 0 ? [scope] : needs.flatMap(exitsOf);
    return sources.map((from) => ({ from, to, isEnding: last.has(to) && !last.has(from) }));
  });
}
