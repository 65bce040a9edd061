export const personOf = (name) => name.trim().toLowerCase();

/** A node is known by its label, and in a scope by its label and its item's key, as `fix:a`. */
export const idOf = ({ label, item }) => (item === undefined ? label : `${label}:${item}`);
export const labelOf = (id) => id.split(':')[0];
const itemKeyOf = (id) => id.split(':')[1];

/** What a reader of the log knows so far. It works out what is voided, spent and owed for itself. */
export class Reading {
  requests = new Map();
  /** What each call of a handler must have been given, by `keyOf`. */
  contexts = new Map();
  kickbacks = [];
  /** By label, over all items: how many rounds have started, and when the first did. */
  starts = new Map();
  /** The ids of handlers that are running and no longer count, by the seq of their start. */
  draining = new Map();
  /** The undos that are owed, by id. */
  owed = new Map();
  messages = [];
  /** The time of each event. */
  times = [];
  isQueued = false;
  ending = undefined;
  end = undefined;
  #nodes = new Map();
  #items = new Map();
  #ancestors;

  constructor(started, manifests, witness) {
    Object.assign(this, { started, manifests, witness, input: started.input });
  }

  pin(fingerprint) {
    this.manifest = this.manifests.find((manifest) => manifest.fingerprint === fingerprint);
    this.#ancestors = new Map();
  }

  /** Every node, with those of each item that a scope has ever had. */
  get ids() {
    return this.manifest.nodes.flatMap(({ label }) => this.instances(label));
  }

  get isOver() {
    const { type, failure, final } = this.end ?? {};
    return type !== undefined && (type !== 'run-failed' || failure !== undefined || final === true);
  }

  declared(id) {
    const label = labelOf(id);
    return this.manifest.nodes.find((node) => node.label === label);
  }

  node(id) {
    if (!this.#nodes.has(id))
      this.#nodes.set(id, { ...freshRound(), round: 1, startsAllowed: 1, voidedAt: 0, notes: [] });
    return this.#nodes.get(id);
  }

  /** Every item that a scope has had, by key. Those of its present list have a `position`. */
  items(scope) {
    if (!this.#items.has(scope)) this.#items.set(scope, new Map());
    return this.#items.get(scope);
  }

  listed(scope) {
    return [...this.items(scope).values()]
      .filter(({ position }) => position !== undefined)
      .sort((left, right) => left.position - right.position);
  }

  itemOf(id) {
    const scope = this.declared(id)?.scope;
    return scope && this.items(scope).get(itemKeyOf(id));
  }

  members(scope, item) {
    return this.manifest.nodes.filter((node) => node.scope === scope).map(({ label }) => idOf({ label, item }));
  }

  /** What a label means from where a node stands: one node, or from outside its scope that of every item. */
  instances(label, from = undefined) {
    const { scope } = this.declared(label);
    if (!scope) return [label];
    const keys = from && this.declared(from)?.scope === scope ? [itemKeyOf(from)] : [...this.items(scope).keys()];
    return keys.map((item) => idOf({ label, item }));
  }

  /** Labels. What is inside a scope follows all that the scope needs, and the scope follows what is inside. */
  ancestors(label) {
    if (!this.#ancestors.has(label)) {
      const { needs, scope } = this.declared(label);
      const parents = [...needs, ...(scope ? this.declared(scope).needs : this.members(label))];
      this.#ancestors.set(label, [...new Set(parents.flatMap((parent) => [...this.ancestors(parent), parent]))]);
    }
    return this.#ancestors.get(label);
  }

  upstream(id) {
    return this.ancestors(labelOf(id)).flatMap((label) => this.instances(label, id));
  }

  /** What is upstream and has one value there: all but the inside of other scopes. */
  visible(id) {
    const { scope } = this.declared(id);
    return this.upstream(id).filter((other) => [undefined, scope].includes(this.declared(other).scope));
  }

  downstream(id) {
    const later = this.manifest.nodes.filter(({ label, on }) => !on && this.ancestors(label).includes(labelOf(id)));
    return later.flatMap(({ label }) => this.instances(label, id));
  }

  /** The value at `input`, `item` or a label, with any dotted path, as a node reads it. */
  value(from, path) {
    const [source, ...keys] = path.split('.');
    const whole =
      source === 'input'
        ? this.input
        : source === 'item'
          ? this.itemOf(from)?.value
          : this.#visibleNode(from, source)?.output;
    return keys.reduce((value, key) => value?.[key], whole);
  }

  /** Whole values only. */
  values(from, sources) {
    const entries = sources
      .filter((source) => !source.includes('.'))
      .map((source) => [source, this.value(from, source)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  /** True, false, or undefined where the value is missing. */
  holds(from, condition) {
    const [[path, { gt, lte, not, exists, contains, ran }]] = Object.entries(condition);
    if (ran !== undefined) {
      const node = this.#visibleNode(from, path);
      return node && (node.status === 'passed') === ran;
    }
    const value = this.value(from, path);
    if (exists !== undefined) return (value !== undefined) === exists;
    if (value === undefined) return undefined;
    return contains ? value.includes(contains) : value > (gt ?? -1) && value <= (lte ?? 9) && value !== not;
  }

  #visibleNode(from, label) {
    const id = this.visible(from).find((other) => labelOf(other) === label);
    return id && this.node(id);
  }

  get open() {
    return [...this.requests.values()].filter(({ state }) => !state);
  }

  begin(id, seq) {
    const node = this.node(id);
    const { rounds, first } = this.starts.get(labelOf(id)) ?? { rounds: 0, first: seq };
    if (!node.hasStarted) this.starts.set(labelOf(id), { rounds: rounds + 1, first });
    node.hasStarted = true;
  }

  void(id) {
    const node = this.node(id);
    Object.assign(node, freshRound(), { round: node.round + (node.hasStarted ? 1 : 0) });
  }

  /** A gate's notes stop being findings when it next decides. */
  decided(gate) {
    for (const { notes } of this.#nodes.values()) for (const note of notes) if (note.gate === gate) note.isOpen = false;
  }

  /** The steps that a no goes to. */
  recipients({ id, target, items }) {
    if (!target) return [];
    return items?.map((item) => idOf({ label: target, item })) ?? this.instances(target, id);
  }

  /** How many more kickbacks the tightest budget on the route of a no allows. */
  left(no) {
    const { workflow, gates, steps } = this.manifest.budgets;
    const used = (fits) => this.kickbacks.filter(fits).length;
    return Math.min(
      (workflow ?? Infinity) - this.kickbacks.length,
      (gates[no.label] ?? Infinity) - used(({ gate }) => gate === no.id),
      ...this.recipients(no).map(
        (id) => (steps[no.target] ?? Infinity) - used(({ recipients }) => recipients.includes(id)),
      ),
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
    'isInDoubt',
    'resolution',
    'retryAt',
    'wait',
    'wasOwed',
  ];
  return {
    ...Object.fromEntries(unset.map((key) => [key, undefined])),
    replies: [],
    grants: new Map(),
    logged: new Map(),
  };
}

export const keyOf = ({ id, isUndo, round, attempt, resumed }) =>
  `${isUndo ? 'the undo of ' : ''}${id} round ${round} attempt ${attempt} reply ${resumed}`;
