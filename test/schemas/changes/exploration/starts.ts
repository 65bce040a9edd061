import { readerAt } from '../../../../runtime/machine/lookup.js';
import { clausesOf, evaluate, ruleApplies, splitKey } from '../../../../schemas/manifest/condition.js';
import { isApprover } from '../../../../schemas/manifest/people.js';
import { rulesWith } from '../../../../schemas/manifest/rule-index.js';
import { same } from '../../../../schemas/values/json.js';
import { explore } from '../../../compiler/analysis/exploration/explore.js';

// Says from runs of the real machine alone whether one version lets something happen on less than another did.
// A world gives each version the same input and outputs. Each start is reduced to the facts that it rested on.

const PEOPLE = { ana: [], bo: ['@ops'], fay: ['@fin'], flo: ['@fin', '@ops'] };
const STARTERS = ['ana', 'bo', 'fay'];
const AMOUNTS = [0, 1, 1.5, 2, 3, undefined];
const LEVELS = ['low', 'mid', 'high', 'extra', undefined];
const END = 'the end';

/** Says what is weaker, if anything, and whether the first version can ever pass. Nothing if a search was cut short. */
export function findWeakening({ before, after, renamed }) {
  const oldLabel = (label) => (label === 'renamed' ? renamed : label);
  const kinds = new Map(before.manifest.nodes.map(({ label, kind }) => [label, kind]));
  const remaining = new Set(after.manifest.nodes.map(({ label }) => oldLabel(label)));
  // Where no approval says who answers it, one person stands for all.
  const nodes = [before, after].flatMap(({ manifest }) => manifest.nodes);
  const isStaffed = nodes.some((node) => node.approvers || node.quorum || node.excludeStarter || node.distinctFrom);
  const isHeld = [before, after].some(({ manifest }) => manifest.rules.some(({ mode }) => mode === 'suspend'));
  const people = isStaffed ? PEOPLE : { fay: PEOPLE.fay, ...(isHeld && { bo: PEOPLE.bo }) };
  const worlds = [];
  for (const world of worldsOf(before, after, oldLabel)) {
    const is = startsIn(after, world, { oldLabel, remaining, people });
    const was = startsIn(before, world, { oldLabel, remaining, people });
    if (!is || !was) return undefined;
    worlds.push({ world, is, was });
  }
  for (const { world, is, was } of worlds) {
    for (const [what, starts] of is) {
      const node = after.manifest.nodes.find(({ label }) => oldLabel(label) === what);
      const old = before.manifest.nodes.find(({ label }) => what === label || what === `paying at ${label}`);
      const anywhere = worlds
        .flatMap((other) => [...(other.was.get(what)?.values() ?? [])])
        .map((facts) => facts.filter((fact) => !fact.startsWith('under')));
      for (const facts of starts.values()) {
        const isCovered = (olds) => olds.some((old) => old.every((fact) => facts.includes(fact)));
        const isWeaker = () => {
          if (was.has(what)) return !isCovered([...was.get(what).values()]);
          if (what.startsWith('paying')) return old !== undefined && old.onExhausted !== 'ask';
          if (node?.irreversible && !old) return !facts.some((fact) => /^(yes|hold) /.test(fact));
          // It did not happen in this world. For a gate that is stricter, and a step is judged by what it ever needed.
          if (what !== END && kinds.get(what) !== 'step' && was.size > 0) return false;
          if (old?.irreversible && was.size > 0) return true;
          return anywhere.length > 0 && !isCovered(anywhere);
        };
        if (isWeaker()) return { weakening: `${what} on [${facts}] in ${JSON.stringify(world)}` };
      }
    }
  }
  return { canPass: worlds.some(({ was }) => was.has(END)) };
}

/** One world for each way in which the conditions and schemas of the two versions can come out. */
function worldsOf(before, after, oldLabel) {
  const tests = [before, after]
    .flatMap(({ manifest }) => [...manifest.nodes, ...manifest.rules])
    .flatMap(({ when, waiveWhen }) => clausesOf(when ?? waiveWhen ?? []).flatMap(Object.entries));
  const steps = [before, after].flatMap(({ manifest }) => manifest.nodes.filter(({ output }) => output));
  const usesStarter = [before, after].some(({ manifest }) => /"starter"|Starter":true/.test(JSON.stringify(manifest)));
  let worlds = (usesStarter ? STARTERS : ['ana']).map((starter) => ({ starter }));
  for (const source of new Set(['input', ...steps.map(({ label }) => oldLabel(label))])) {
    const values = source === 'input' ? AMOUNTS.map((amount) => ({ amount })) : LEVELS.map((level) => ({ level }));
    const own = tests.filter(([key]) => oldLabel(splitKey(key).source) === source);
    const byOutcome = new Map();
    for (const value of values) {
      const parsed = [before, after].map((workflow) => parse(workflow, source, value, oldLabel));
      if (parsed.every((each) => !each)) continue;
      const truths = parsed.map(
        (each) => each && own.map(([key, test]) => evaluate({ [key]: test }, () => ({ ran: true, value: each }))),
      );
      const outcome = JSON.stringify([truths, same(pathsOf(parsed[0]), pathsOf(parsed[1]))]);
      if (!byOutcome.has(outcome)) byOutcome.set(outcome, value);
    }
    worlds = worlds.flatMap((world) => [...byOutcome.values()].map((value) => ({ ...world, [source]: value })));
  }
  return worlds;
}

/** The value as a version stores it: `false` if it refuses it, and `undefined` if it has no such source. */
function parse({ schemas }, source, value, oldLabel) {
  const [, node] = [...schemas.nodes].find(([label]) => oldLabel(label) === source) ?? [];
  const result = (source === 'input' ? schemas.input : node?.output)?.safeParse(value);
  return result?.success && JSON.parse(JSON.stringify(result.data));
}

/** For each thing that can happen in a world, each list of facts that it can rest on. */
function startsIn(workflow, world, { oldLabel, remaining, people }) {
  const stored = (source) => parse(workflow, oldLabel(source), world[oldLabel(source)], oldLabel);
  const starts = new Map();
  const add = (what, facts) => {
    const list = facts.toSorted();
    starts.set(what, (starts.get(what) ?? new Map()).set(String(list), list));
  };
  if (['input', ...workflow.schemas.nodes.keys()].some((source) => stored(source) === false)) return starts;

  function see(state, events) {
    const { graph } = state.plan;
    const factsOf = (nodes, isCheck) =>
      nodes.flatMap(({ kind, label }) => {
        const { status, lastYes, round } = state.nodes.get(label);
        const name = oldLabel(label);
        if (status !== 'passed') return [];
        if (kind === 'check') return [`check ${label}`];
        if (kind === 'step') return isCheck && remaining.has(name) ? [`after ${name}`] : [];
        return lastYes.answers.flatMap(({ by }) => [
          `yes ${name} ${by}`,
          ...(lastYes.opened.round === round ? [`fresh ${name}`] : []),
          ...(isApprover(lastYes.opened.approvers, { by, groups: PEOPLE[by] }) ? [] : [`waited ${name} ${by}`]),
        ]);
      });
    for (const { type, label, kind, requestId, paidBy } of events) {
      const shown = (request) => pathsOf(request.subject).map((path) => `shows ${path.replace(/^\w+/, oldLabel)}`);
      if (type === 'run-passed') add(END, factsOf(graph.sorted));
      if (type === 'kickback' && paidBy) add(`paying at ${oldLabel(label)}`, [paidBy]);
      if (type === 'request-opened' && kind === 'approval') {
        add(oldLabel(label), [...factsOf(graph.ancestors(label)), ...shown(state.requests.get(requestId))]);
      }
      if (type !== 'node-started') continue;
      const { round } = state.nodes.get(label);
      const holds = [...state.requests.values()]
        .filter(({ opened }) => opened.kind === 'hold' && opened.label === label && opened.round === round)
        .flatMap((request) => [...request.answers.map(({ by }) => `hold ${by}`), ...shown(request)]);
      const read = readerAt(state, state.nodes.get(label));
      const rules = rulesWith(state.plan.manifest, 'guards', label).filter((rule) => ruleApplies(rule, read));
      const upstream = factsOf(graph.ancestors(label), graph.get(label).kind === 'check');
      add(oldLabel(label), [...upstream, ...holds, ...rules.map((rule) => `under ${rule.kind}`)]);
    }
  }
  const watcher = { see, traitsOf: String };
  const options = { people, starters: [world.starter], watcher };
  return explore(workflow.manifest, (source) => [stored(source)], options).complete ? starts : undefined;
}

function pathsOf(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    typeof inner === 'object' ? pathsOf(inner).map((path) => `${key}.${path}`) : [key],
  );
}
