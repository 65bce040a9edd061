import { firstIndex } from '../values/first-index.js';
import { remembered } from '../values/remembered.js';

interface GraphNode {
  readonly label: string;
  readonly needs: readonly string[];
  readonly scope?: string;
  /** For a tool, the step that calls it. */
  readonly caller?: string;
}

/**
 * The order of a workflow's nodes. Labels must be unique, and `needs` known and free of cycles. The members of a scope
 * come after all that the scope needs, and the scope itself comes after its members, since it passes when they have.
 * A tool needs what its caller needs, and comes before its caller, which passes only when its calls have ended.
 */
export class Graph<Node extends GraphNode> {
  /** Every node after all that it needs. */
  readonly sorted: readonly Node[];
  readonly #positions = new Map<string, number>();
  readonly #dependents = new Map<string, Node[]>();
  readonly #members = new Map<string, Node[]>();
  readonly #tools = new Map<string, Node[]>();
  readonly #parents = new Map<string, readonly string[]>();
  readonly #children = new Map<string, Node[]>();
  #ancestorBits: Uint32Array | undefined;

  constructor(nodes: readonly Node[]) {
    const needs = new Map(nodes.map((node) => [node.label, node.needs]));
    for (const node of nodes) {
      if (node.scope !== undefined) remembered(this.#members, node.scope, () => []).push(node);
      if (node.caller === undefined) continue;
      remembered(this.#tools, node.caller, () => []).push(node);
      needs.set(node.label, needs.get(node.caller) ?? []);
    }
    for (const node of nodes) {
      const entry = node.scope !== undefined && node.needs.length === 0 ? needs.get(node.scope) : undefined;
      const inside = (this.#members.get(node.label) ?? this.#tools.get(node.label))?.map(({ label }) => label);
      this.#parents.set(node.label, entry ?? (inside ? [...node.needs, ...inside] : node.needs));
      for (const need of node.needs) remembered(this.#dependents, need, () => []).push(node);
      for (const parent of this.parents(node.label)) remembered(this.#children, parent, () => []).push(node);
    }
    const unmet = new Map(nodes.map((node) => [node, this.parents(node.label).length]));
    const sorted = nodes.filter((node) => unmet.get(node) === 0);
    for (const [position, node] of sorted.entries()) {
      this.#positions.set(node.label, position);
      for (const child of this.children(node.label)) {
        const left = (unmet.get(child) ?? 0) - 1;
        unmet.set(child, left);
        if (left === 0) sorted.push(child);
      }
    }
    if (this.#positions.size !== nodes.length) throw new Error('the nodes do not form an acyclic graph');
    this.sorted = sorted;
  }

  find(label: string): Node | undefined {
    return this.sorted[this.#positions.get(label) ?? this.sorted.length];
  }

  get(label: string): Node {
    const node = this.find(label);
    if (!node) throw new Error(`the graph has no node "${label}"`);
    return node;
  }

  /** Where a node is in `sorted`. One that the graph lacks comes before all. */
  positionOf(label: string): number {
    return this.#positions.get(label) ?? -1;
  }

  /** These nodes, as they are in `sorted`. */
  inOrder<Some extends Node>(nodes: Iterable<Some>): Some[] {
    return [...nodes].sort((left, right) => this.positionOf(left.label) - this.positionOf(right.label));
  }

  /** The nodes that list this one in their `needs`. */
  dependents(label: string): readonly Node[] {
    return this.#dependents.get(label) ?? [];
  }

  /** The nodes inside a scope, as they are listed. */
  members(scope: string): readonly Node[] {
    return this.#members.get(scope) ?? [];
  }

  /** The tools that a step may call, as they are listed. */
  tools(caller: string): readonly Node[] {
    return this.#tools.get(caller) ?? [];
  }

  /** Whether a node is inside a tool. */
  isInTool(label: string): boolean {
    return this.callerOf(label) !== undefined;
  }

  /** For a node inside a tool, the step that calls that tool. */
  callerOf(label: string): string | undefined {
    return this.find(this.find(label)?.scope ?? '')?.caller;
  }

  /** What comes straight before a node: its `needs`, and the links into and out of a scope. */
  parents(label: string): readonly string[] {
    return this.#parents.get(label) ?? [];
  }

  /** The nodes that have this one among their `parents`. */
  children(label: string): readonly Node[] {
    return this.#children.get(label) ?? [];
  }

  /**
   * Whether `source` is upstream of `reader` and has one value there: it is outside any scope, or in the reader's own.
   * A tool has none, and never passes.
   */
  isVisible(source: string, reader: string): boolean {
    return this.isUpstream(source, reader) && hasOneValueAt(this.get(source), this.get(reader));
  }

  /** All that is visible at a node, earliest first. */
  visibleAt(label: string): Node[] {
    const reader = this.get(label);
    return this.ancestors(label).filter((source) => hasOneValueAt(source, reader));
  }

  /** Whether a yes at `gate` speaks for `later`. One that was given before a call was made does not speak for that call. */
  isYesFor(gate: string, later: string): boolean {
    return this.isVisible(gate, later) && (!this.isInTool(later) || this.isInTool(gate));
  }

  /** Whether `later` waits for `earlier`, directly or not. No node is upstream of itself. */
  isUpstream(earlier: string, later: string): boolean {
    const column = this.#positions.get(earlier);
    const row = this.#positions.get(later);
    if (column === undefined || row === undefined || column >= row) return false;
    return (this.#word(row, column >>> 5) & (1 << (column & 31))) !== 0;
  }

  /** Everything upstream of a node, earliest first. */
  ancestors(label: string): Node[] {
    const row = this.#positions.get(label) ?? 0;
    const ancestors: Node[] = [];
    for (let word = 0; word * 32 < row; word++) {
      for (let bits = this.#word(row, word); bits !== 0; bits &= bits - 1) {
        const node = this.sorted[word * 32 + 31 - Math.clz32(bits & -bits)];
        if (node) ancestors.push(node);
      }
    }
    return ancestors;
  }

  /** What is upstream of a node, nearest first and only as far as is asked. `among` narrows it, and must be in order. */
  *nearestFirst(label: string, among: readonly Node[] = this.sorted): Generator<Node, undefined> {
    const row = this.positionOf(label);
    let index = firstIndex(among, (node) => this.positionOf(node.label) >= row);
    for (let node = among[--index]; node; node = among[--index]) if (this.isUpstream(node.label, label)) yield node;
  }

  /** The nearest node upstream that passes a test. */
  nearestUpstream(label: string, passes: (node: Node) => boolean): Node | undefined {
    for (const node of this.nearestFirst(label)) if (passes(node)) return node;
    return undefined;
  }

  #word(row: number, word: number): number {
    this.#ancestorBits ??= this.#closure();
    return this.#ancestorBits[row * this.#width + word] ?? 0;
  }

  get #width(): number {
    return (this.sorted.length + 31) >>> 5;
  }

  /** One bit for each pair of nodes: 12.5 MB at the limit of 10,000, and only built when asked for. */
  #closure(): Uint32Array {
    const width = this.#width;
    const bits = new Uint32Array(width * this.sorted.length);
    for (const [position, node] of this.sorted.entries()) {
      const row = bits.subarray(position * width, (position + 1) * width);
      for (const need of this.parents(node.label)) {
        const parent = this.#positions.get(need) ?? 0;
        const last = parent >>> 5;
        for (let word = 0; word <= last; word++) row[word] = (row[word] ?? 0) | (bits[parent * width + word] ?? 0);
        row[last] = (row[last] ?? 0) | (1 << (parent & 31));
      }
    }
    return bits;
  }
}

function hasOneValueAt({ scope, caller }: GraphNode, reader: GraphNode): boolean {
  return caller === undefined && (scope === undefined || scope === reader.scope);
}
