import { allFrom, findNode, scopeOf } from '../../../../runtime/machine/lookup.js';
import { explore } from '../../../compiler/analysis/exploration/explore.js';
import { ITEMS } from './scoped-pairs.js';

// As starts.ts, for workflows with a scope. Items are known by their `id`, whatever the scope's `key` is.

const { small, large, other } = ITEMS;
const CHOICES = {
  amount: [0, 3],
  code: [undefined, 'c'],
  flags: [[], ['x'], ['y']],
  list: [[small], [], [large], [small, large], [other]],
  others: [[other], [], [large]],
};
const END = 'the end';

const ofAnyItem = (fact) => fact.replace(/:.*/, ':*');

export function findScopedWeakening({ before, after }) {
  const worlds = [];
  for (const input of inputsOf(before, after)) {
    const [was, is] = [before, after].map((workflow) => startsIn(workflow, input, after.manifest));
    if (!was || !is) return undefined;
    worlds.push({ input, was, is });
  }
  const nodeOf = ({ manifest }, label) => manifest.nodes.find((node) => node.label === label);
  for (const { input, was, is } of worlds) {
    for (const [what, starts] of is) {
      const [label, ending] = what.split(':');
      const [old, node] = [nodeOf(before, label), nodeOf(after, label)];
      const anywhere = worlds
        .flatMap((world) => [...world.was].filter(([each]) => each.split(':')[0] === label))
        .flatMap(([, olds]) => olds.map((facts) => facts.map(ofAnyItem)));
      const isWeaker = (facts) => {
        const isCovered = (olds, known = facts) => olds.some((each) => each.every((fact) => known.includes(fact)));
        // The search cancels no run. A step that is for that ending could start on nothing but what its condition asks.
        const startedHere = [...was.keys()].some((each) => each.split(':')[0] === label);
        if (old?.on?.includes('cancelled') && startedHere && !JSON.stringify(old).includes('"ran"')) return false;
        if (was.has(what)) return !isCovered(was.get(what));
        // A step that has left its scope is set beside its starts for any item.
        const inItems = old?.scope && !node.scope ? [...was].filter(([each]) => each.startsWith(`${label}:`)) : [];
        if (inItems.length > 0 && !ending) return !isCovered(inItems.flatMap(([, olds]) => olds));
        // A `finally` step does not answer for a new way in which a run can come to one of its endings.
        if (old?.on?.includes(ending) && !was.has(`ends:${ending}`)) return false;
        if (label === 'left') {
          const step = what.split(':')[1];
          return nodeOf(before, step)?.undo === true && was.has(what.replace('left', 'undone'));
        }
        if (label === 'undone' || label === 'ends') return false;
        if (node?.irreversible && !old) return !facts.some((fact) => /^passed approval\d+$/.test(fact));
        // It did not happen in this world. For a gate that is stricter, and a step is judged by what it ever needed.
        if (what !== END && old?.kind !== 'step') return false;
        if (old?.irreversible && was.size > 0) return true;
        return anywhere.length > 0 && !isCovered(anywhere, facts.map(ofAnyItem));
      };
      const facts = starts.find(isWeaker);
      if (facts) return { weakening: `${what} on [${facts}] in ${JSON.stringify(input)}` };
    }
  }
  return { canPass: worlds.some(({ was }) => was.has(END)) };
}

/** Only the fields that something reads are varied. */
function inputsOf(...workflows) {
  const text = JSON.stringify(workflows.map(({ manifest }) => manifest.nodes));
  let inputs = [{}];
  for (const [field, values] of Object.entries(CHOICES)) {
    const chosen = text.includes(`input.${field}`) ? values : values.slice(0, 1);
    inputs = inputs.flatMap((input) =>
      chosen.map((value) => (value === undefined ? input : { ...input, [field]: value })),
    );
  }
  return inputs;
}

/** For each thing that can happen, each list of facts that it can rest on. A fact about one item ends in its id. */
function startsIn({ manifest, schemas }, input, newer) {
  const starts = new Map();
  if (!schemas.input.safeParse(input).success) return starts;
  const add = (what, facts) => starts.set(what, [...(starts.get(what) ?? []), facts]);
  const named = ({ label, within }) => (within ? `${label}:${within.value.id}` : label);
  const minutes = new Map();
  const remains = (label) => newer.nodes.some((node) => node.label === label);

  function see(state, events) {
    const { graph } = state.plan;
    const factsOf = (nodes, from, isCheck) =>
      nodes.flatMap(({ kind, label }) =>
        allFrom(state, from, label).flatMap((node) => {
          const name = node.within && node.within === from?.within ? label : named(node);
          if (node.within?.declined?.label === label) return [`judged ${name}`];
          if (node.status !== 'passed' || kind === 'each') return [];
          if (kind === 'step') return isCheck && remains(label) ? [`after ${named(node)}`] : [];
          if (kind !== 'wait') return [`judged ${name}`, `passed ${name}`];
          if (!minutes.has(label)) return [`message ${name}`];
          return [1, 60].filter((least) => minutes.get(label) >= least).map((least) => `${least}m at ${name}`);
        }),
      );
    for (const event of events) {
      const node = event.label === undefined ? undefined : findNode(state, event);
      const upstream = (isCheck) => factsOf(graph.ancestors(event.label), node, isCheck);
      if (event.type === 'wait-started' && event.until && !minutes.has(event.label)) {
        minutes.set(event.label, (Date.parse(event.until) - Date.parse(event.at)) / 60_000);
      }
      if (event.type === 'wait-started') add(named(node), upstream(event.until !== undefined));
      if (event.type === 'run-ending') add(`ends:${event.status}`, []);
      if (event.type === 'node-passed' && event.label === 'all') {
        for (const { key, value } of scopeOf(state, 'all').listed.filter(({ declined }) => !declined)) {
          const members = graph.members('all');
          add(`item:${value.id}`, factsOf(members, findNode(state, { label: members[0].label, item: key })));
        }
      }
      if (event.type === 'run-passed') add(END, factsOf(graph.sorted));
      if (event.type === 'node-started' && node) {
        const { kind, irreversible } = graph.get(event.label);
        // To take effect in a run that ends otherwise is to do something else.
        const { status = 'passed' } = state.ending?.outcome ?? {};
        add(irreversible && status !== 'passed' ? `${node.label}:${status}` : named(node), upstream(kind === 'check'));
      }
      if (event.type === 'request-opened' && event.kind === 'approval') {
        add(named(node), [...upstream(), ...shownIn(state.requests.get(event.requestId).subject, node)]);
      }
      if (event.type !== 'run-failed' && event.type !== 'run-declined') continue;
      for (const each of state.nodes.values()) {
        if (each.role !== 'work' || !each.current.started || graph.get(each.label).kind !== 'step') continue;
        add(`${each.current.isUndone ? 'undone' : 'left'}:${named(each)}`, []);
      }
    }
  }
  const valuesOf = (source) => {
    const { output } = manifest.nodes.find(({ label }) => label === source) ?? {};
    return [source === 'input' ? input : output && { text: 'done' }];
  };
  return explore(manifest, valuesOf, { watcher: { see, traitsOf: String } }).complete ? starts : undefined;
}

function shownIn(subject, { within }) {
  return Object.entries(subject).flatMap(([name, value]) => {
    if (name === 'input') return Object.keys(value).map((field) => `shows input.${field}`);
    if (name === 'item') return [`shows item:${within.value.id}`];
    if (name !== 'all') return [`shows ${name}`];
    const said = (outputs = {}) => Object.keys(outputs).filter((label) => !label.startsWith('approval'));
    return value.flatMap(({ item, outputs }) => ['item', ...said(outputs)].map((part) => `shows ${part}:${item.id}`));
  });
}
