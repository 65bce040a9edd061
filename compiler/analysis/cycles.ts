type Edges = ReadonlyMap<string, readonly string[]>;

interface Cycle {
  /** Nodes that all wait for each other. */
  readonly members: ReadonlySet<string>;
  /** The shortest cycle through the member that comes first in the file. */
  readonly path: readonly string[];
}

/** Kosaraju's two passes, without recursion: a chain of 10,000 nodes would overflow the stack. */
export function findCycles(edges: Edges): Cycle[] {
  const reversed = new Map([...edges.keys()].map((label): [string, string[]] => [label, []]));
  for (const [label, needs] of edges) for (const need of needs) reversed.get(need)?.push(label);

  const groups = new Map<string, Set<string>>();
  for (const root of finishingOrder(edges).reverse()) {
    if (groups.has(root)) continue;
    const members = new Set([root]);
    for (const member of members) {
      groups.set(member, members);
      for (const next of reversed.get(member) ?? []) if (!groups.has(next)) members.add(next);
    }
  }

  const cycles = new Map<ReadonlySet<string>, Cycle>();
  for (const [label, needs] of edges) {
    const members = groups.get(label);
    if (!members || cycles.has(members) || !needs.some((need) => members.has(need))) continue;
    const inside = (from: string): string[] => edges.get(from)?.filter((need) => members.has(need)) ?? [];
    cycles.set(members, { members, path: shortestPath(label, label, inside).slice(0, -1) });
  }
  return [...cycles.values()];
}

function finishingOrder(edges: Edges): string[] {
  const finished: string[] = [];
  const entered = new Set<string>();
  const stack = [...edges.keys()].map((label) => ({ label, leaving: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { label, leaving } = top;
    if (leaving) finished.push(label);
    if (entered.has(label)) continue;
    entered.add(label);
    stack.push({ label, leaving: true });
    for (const need of edges.get(label) ?? []) stack.push({ label: need, leaving: false });
  }
  return finished;
}

/** A path of at least one edge, with both its ends. Empty if there is none. */
export function shortestPath(start: string, end: string, next: (label: string) => readonly string[]): string[] {
  const cameFrom = new Map(next(start).map((label) => [label, start]));
  for (const label of cameFrom.keys()) {
    if (cameFrom.has(end)) break;
    for (const onward of next(label)) if (!cameFrom.has(onward)) cameFrom.set(onward, label);
  }
  if (!cameFrom.has(end)) return [];
  const path = [end];
  for (let label = cameFrom.get(end); label !== undefined && label !== start; label = cameFrom.get(label)) {
    path.push(label);
  }
  return [start, ...path.reverse()];
}
