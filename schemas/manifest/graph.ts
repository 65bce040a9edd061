interface GraphNode {
  readonly label: string;
  readonly needs: readonly string[];
}

/** The order of a workflow's nodes. Labels must be unique, and `needs` known and free of cycles. */
export class Graph<Node extends GraphNode> {
  /** Every node after all that it needs. */
  readonly sorted: readonly Node[];
  readonly #positions = new Map<string, number>();
  readonly #dependents = new Map<string, Node[]>();
  #ancestorBits: Uint32Array | undefined;

  constructor(nodes: readonly Node[]) {
    const unmet = new Map(nodes.map((node) => [node, node.needs.length]));
    for (const node of nodes) this.#dependents.set(node.label, []);
    for (const node of nodes) for (const need of node.needs) this.#dependents.get(need)?.push(node);
    const sorted = nodes.filter((node) => node.needs.length === 0);
    for (const [position, node] of sorted.entries()) {
      this.#positions.set(node.label, position);
      for (const dependent of this.dependents(node.label)) {
        const left = (unmet.get(dependent) ?? 0) - 1;
        unmet.set(dependent, left);
        if (left === 0) sorted.push(dependent);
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

  /** The nodes that list this one in their `needs`. */
  dependents(label: string): readonly Node[] {
    return this.#dependents.get(label) ?? [];
  }

  /** Whether `later` waits for `earlier`, directly or not. No node is upstream of itself. */
  isUpstream(earlier: string, later: string): boolean {
    const column = this.#positions.get(earlier);
    const row = this.#positions.get(later);
    return column !== undefined && row !== undefined && column < row && this.#bit(row, column);
  }

  /** Everything upstream of a node, earliest first. */
  ancestors(label: string): Node[] {
    const row = this.#positions.get(label) ?? 0;
    return this.sorted.slice(0, row).filter((_, column) => this.#bit(row, column));
  }

  #bit(row: number, column: number): boolean {
    this.#ancestorBits ??= this.#closure();
    return ((this.#ancestorBits[row * this.#width + (column >>> 5)] ?? 0) & (1 << (column & 31))) !== 0;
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
      for (const need of node.needs) {
        const parent = this.#positions.get(need) ?? 0;
        const last = parent >>> 5;
        for (let word = 0; word <= last; word++) row[word] = (row[word] ?? 0) | (bits[parent * width + word] ?? 0);
        row[last] = (row[last] ?? 0) | (1 << (parent & 31));
      }
    }
    return bits;
  }
}
