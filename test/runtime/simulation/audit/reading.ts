export const personOf = (name) => name.trim().toLowerCase();

/** What a reader of the log knows so far. It works out what is voided and spent for itself. */
export class Reading {
  requests = new Map();
  /** What each call of a handler must have been given, by `keyOf`. */
  contexts = new Map();
  kickbacks = [];
  end = undefined;
  #nodes = new Map();

  constructor(started, manifests, witness) {
    Object.assign(this, { started, manifests, witness, input: started.input });
  }

  pin(fingerprint) {
    this.manifest = this.manifests.find((manifest) => manifest.fingerprint === fingerprint);
    this.labels = this.manifest.nodes.map(({ label }) => label);
  }

  declared(label) {
    return this.manifest.nodes.find((node) => node.label === label);
  }

  node(label) {
    if (!this.#nodes.has(label))
      this.#nodes.set(label, { ...freshRound(), round: 1, rounds: 0, startsAllowed: 1, notes: [] });
    return this.#nodes.get(label);
  }

  upstream(label) {
    return [...new Set(this.declared(label).needs.flatMap((need) => [...this.upstream(need), need]))];
  }

  downstream(label) {
    return this.labels.filter((other) => this.upstream(other).includes(label));
  }

  value(source) {
    return source === 'input' ? this.input : this.node(source).output;
  }

  outputs(sources) {
    return Object.fromEntries(
      sources.map((source) => [source, this.value(source)]).filter(([, value]) => value !== undefined),
    );
  }

  /** True, false, or undefined where the value is missing. */
  holds(condition) {
    const [[key, { gt, lte, not }]] = Object.entries(condition);
    const size = this.value(key.split('.')[0])?.size;
    if (size === undefined) return undefined;
    return size > (gt ?? -1) && size <= (lte ?? 9) && size !== not;
  }

  get open() {
    return [...this.requests.values()].filter(({ state }) => !state);
  }

  begin(label, seq) {
    const node = this.node(label);
    if (!node.hasStarted) node.rounds++;
    node.hasStarted = true;
    node.firstStart ??= seq;
  }

  void(label) {
    const node = this.node(label);
    Object.assign(node, freshRound(), { round: node.round + (node.hasStarted ? 1 : 0) });
  }

  /** A gate's notes stop being findings when it next decides. */
  decided(gate) {
    for (const { notes } of this.#nodes.values())
      for (const note of notes) if (note.finding.from === gate) note.isOpen = false;
  }

  /** How many more kickbacks the tightest budget on a route allows. */
  left(gate, target) {
    const { workflow, gates, steps } = this.manifest.budgets;
    const used = (fits) => this.kickbacks.filter(fits).length;
    return Math.min(
      (workflow ?? Infinity) - this.kickbacks.length,
      (gates[gate] ?? Infinity) - used(({ label }) => label === gate),
      (steps[target] ?? Infinity) - used((kickback) => kickback.target === target),
    );
  }
}

function freshRound() {
  const unset = [
    'status',
    'output',
    'hasStarted',
    'isRunning',
    'reply',
    'refusal',
    'asked',
    'carriesOn',
    'binding',
    'hasFailed',
    'resolution',
    'retryAt',
  ];
  return {
    ...Object.fromEntries(unset.map((key) => [key, undefined])),
    replies: [],
    grants: new Map(),
    logged: new Map(),
  };
}

export const keyOf = ({ label, round, attempt, resumed }) =>
  `${label} round ${round} attempt ${attempt} reply ${resumed}`;
