import { awaits, begin, createPlan, isLive, transition, viewRequest } from '../../../../runtime/machine/index.js';
import { findNode, outputOf, pickable, targetsOf } from '../../../../runtime/machine/lookup.js';
import { rulesWith } from '../../../../schemas/manifest/rule-index.js';
import { callerMoves, keyOfCalls, observeCalls, tryMisdeeds } from './adversary.js';

/** A person could pay for noes for ever, so the search stops after this many in one run. */
const PAID_NOES = 2;
/** A few workflows would take longer than all the rest together. Their search stops here, and is not `complete`. */
const MOST_STATES = 3000;

/**
 * Runs a manifest on the machine in every way: each input, each output, each answer, each choice of target and of
 * items, and each order in which handlers, undos, people, messages and timers can report.
 * A step with tools is played by `adversary.ts`, and one seat of a request may be handed on.
 * Returns all that was seen to happen in some run.
 * Each of `starters` starts it, and each of `people` says each yes that they may, before and after an escalation.
 * A `judge` adds its own verdict on the rules at each start, and a `watcher` sees the events of each step.
 */
export function explore(
  manifest,
  valuesOf,
  { people = { dana: [] }, starters = ['dana'], judge, watcher, mostStates = MOST_STATES } = {},
) {
  const plan = createPlan(manifest, 'digest');
  let requests = 0;
  const context = { now: 0, nextId: () => `request-${requests++}`, drive: { slots: Infinity } };
  const seen = {
    homeless: new Set(),
    starved: new Set(),
    reworking: new Set(),
    mixed: new Set(),
    types: new Set(),
    listSizes: new Set(),
    faults: new Set(),
    broken: new Set(),
    misjudged: new Set(),
    rounds: new Map(),
    endless: false,
  };
  const finished = new Set();
  const onPath = new Set();
  /** Misdeeds are tried once for each way in which the calls can stand. */
  const tempted = new Set();

  const logs = new WeakMap();

  const record = (state, earlier, { events, effects }) => {
    logs.set(state, [...earlier, ...events]);
    observe(state, events, seen);
    observeWaits(logs.get(state), events, seen);
    observeCalls(state, logs.get(state), earlier.length, effects, seen);
    watcher?.see(state, events);
    if (judge) compareVerdicts(judge, logs.get(state), earlier.length, seen);
  };
  const step = (state, { now = 0, ...command }) => {
    const next = copy(state, new Map([[plan, plan]]));
    const result = transition(next, command, { ...context, now });
    if (result.error?.code === 'delegation-refused') return undefined;
    if (result.error) throw result.error;
    record(next, logs.get(state), result);
    return next;
  };
  const visit = (state) => {
    if (!state || state.end || finished.size >= mostStates) return;
    const key = keyOf(state, judge ?? watcher);
    if (onPath.has(key)) seen.endless = true;
    if (onPath.has(key) || finished.has(key)) return;
    onPath.add(key);
    const commands = movesOf(state, valuesOf, people);
    // Nobody can tell beforehand whether a group has someone for a list from data, or for a seat.
    const mayWait = [...state.open].some(({ opened }) => opened.within || opened.delegable);
    if (commands.length === 0 && !mayWait) seen.endless = true;
    const log = logs.get(state);
    const calls = JSON.stringify(keyOfCalls(state));
    if (!tempted.has(calls))
      tryMisdeeds(state, log, valuesOf, (command) => logs.get(step(state, command)).slice(log.length), seen);
    tempted.add(calls);
    for (const command of commands) visit(step(state, command));
    // Another attempt is judged again, with whatever has started since. It leads to no new state.
    for (const execution of state.executions.values()) {
      const { seq, node } = execution;
      const counts = (kind) => kind === 'neverAfter' || (kind === 'atMost' && node.within);
      const canDiffer = rulesWith(plan.manifest, 'guards', node.label).some(
        ({ kind, id }) => counts(kind) && !seen.broken.has(id),
      );
      if (!canDiffer || !isLive(state, node) || state.draining.has(execution) || node.role !== 'work') continue;
      const outcome = { kind: 'failed', code: 'threw', message: 'try again', noEffect: true, retry: false };
      step(step(state, { type: 'settle', execution: seq, outcome }), { type: 'retry' });
    }
    onPath.delete(key);
    finished.add(key);
  };
  for (const input of valuesOf('input')) {
    for (const by of starters) {
      const { state, ...result } = begin({ runId: 'run', plan, input, by }, context);
      record(state, [], result);
      visit(state);
    }
  }
  return { ...seen, states: finished.size, complete: finished.size < mostStates };
}

function movesOf(state, valuesOf, people) {
  const noes = (gate) => {
    const targets = targetsOf(state, gate);
    if (targets.length === 0) return [{ note: 'no' }];
    return targets.flatMap((target) =>
      picksOf(pickable(state, gate, target)).map((items) => ({ note: 'no', target, items })),
    );
  };
  const outcomes = (execution) => {
    const { node, isCheck } = execution;
    if (state.draining.has(execution) || node.undoes) return [{ kind: 'passed' }];
    if (isCheck) return [{ kind: 'passed' }, ...noes(node).map((no) => ({ kind: 'refused', ...no }))];
    return valuesOf(node.label, node).map((output) => ({ kind: 'passed', output }));
  };
  const answers = ({ kind }, gate) => {
    if (kind === 'approval') return [{ approved: true }, ...noes(gate).map((no) => ({ approved: false, ...no }))];
    return [{ approved: false, note: 'no' }, ...(paidNoes(state) < PAID_NOES ? [{ approved: true }] : [])];
  };
  return [
    ...[...state.executions.values()].flatMap((execution) =>
      execution.node.tools.length > 0 && !state.draining.has(execution)
        ? callerMoves(state, execution, valuesOf)
        : outcomes(execution).map((outcome) => ({ type: 'settle', execution: execution.seq, outcome })),
    ),
    ...[...state.open].flatMap((request) => handovers(viewRequest(state, request), people)),
    ...[...state.open].flatMap((request) => {
      const view = viewRequest(state, request);
      const able = Object.entries(people)
        .map(([by, groups]) => ({ by, groups }))
        .filter((person) => awaits(view, person));
      // It makes no difference who says no.
      return answers(view, request.node).flatMap((answer) =>
        able
          .slice(0, answer.approved ? undefined : 1)
          .map((person) => ({ type: 'answer', requestId: view.id, answer: { ...person, ...answer } })),
      );
    }),
    ...[...state.waits]
      .filter(({ current }) => current.wait.until === undefined)
      .map(({ label, current }) => ({ type: 'send', label, key: current.wait.key, value: null })),
    ...state.timers
      .filter(({ kind }) => kind === 'escalation' || kind === 'wait')
      .slice(0, 1)
      .map(({ due }) => ({ type: 'tick', now: due })),
  ];
}

/** Any seat to anyone. The machine refuses some, and others go to a person who will turn out not to match. */
function handovers({ id: requestId, approvers = [], delegable, delegations = [] }, people) {
  if (!delegable || delegations.length > 0) return [];
  return approvers
    .filter((from) => from in people)
    .flatMap((from) =>
      Object.keys(people)
        .filter((to) => to !== from)
        .map((to) => ({ type: 'delegate', requestId, by: from, from, to })),
    );
}

/** Every set of items but the empty one. */
function picksOf(steps) {
  if (!steps) return [undefined];
  const keys = steps.map(({ item }) => item);
  return Array.from({ length: 2 ** keys.length - 1 }, (_, bits) => keys.filter((_, at) => (bits + 1) & (1 << at)));
}

/** If two rounds or items of a wait listen for one key, either can get the other's message. */
function observeWaits(log, events, seen) {
  for (const { type, label, key, until, seq } of events) {
    if (type !== 'wait-started' || until !== undefined) continue;
    if (log.some((other) => other.type === type && other.label === label && other.key === key && other.seq < seq))
      seen.mixed.add(label);
  }
}

function paidNoes(state) {
  return [...state.requests.values()].filter(({ opened, answers }) => opened.kind === 'budget' && answers.length > 0)
    .length;
}

/** The machine logs the rules that a start breaks just before it, and each only once in a round. */
function compareVerdicts(judge, log, from, seen) {
  for (const [index, { type, label, item, round }] of log.entries()) {
    if (index < from || type !== 'node-started') continue;
    const sofar = log.slice(0, index + 1);
    const broken = judge.brokenBy(sofar);
    const logged = sofar
      .filter(
        (event) =>
          event.type === 'rule-violated' && event.label === label && event.item === item && event.round === round,
      )
      .map(({ rule }) => rule);
    for (const id of [...broken, ...logged]) {
      seen.broken.add(id);
      if (broken.includes(id) !== logged.includes(id)) seen.misjudged.add(id);
    }
  }
}

function observe(state, events, seen) {
  for (const event of events) {
    seen.types.add(event.items && event.type === 'kickback' ? 'pick' : event.type);
    if (event.type === 'each-started') seen.listSizes.add(event.items);
    if (event.type === 'node-skipped' && state.scopes.has(event.label) && !state.plan.graph.get(event.label).when)
      seen.listSizes.add(0);
    if (event.type === 'rule-violated') seen.broken.add(event.rule);
    if (event.type === 'gate-refused' && event.target === undefined) {
      if (state.plan.graph.get(event.label).targets.length > 0) seen.homeless.add(event.label);
    }
    if (event.type !== 'run-failed' || !event.failure) continue;
    const { code, label } = event.failure;
    if (code === 'irreversible-rework') seen.reworking.add(label);
    if (code === 'budget-exhausted' && findNode(state, event.failure).kickbacksSent === 0) {
      if (state.plan.graph.get(label).onExhausted === undefined) seen.starved.add(label);
    }
  }
  for (const node of state.nodes.values()) {
    seen.rounds.set(node.label, Math.max(seen.rounds.get(node.label) ?? 0, startedRounds(node)));
  }
}

function startedRounds({ round, current }) {
  return round - (current.started ? 0 : 1);
}

/** Everything that can bear on what a run does next. Notes, times and ids cannot. */
function keyOf(state, judge) {
  const namesOf = ({ answers }) => answers.map(({ by }) => by).sort();
  const seatsOf = ({ answers }) => answers.map(({ onBehalfOf }) => onBehalfOf);
  const counts = ({ label, status }) => status === 'passed' || state.plan.graph.get(label).keepIfUnchanged;
  const draining = new Set([...state.draining].map(({ node }) => node));
  return JSON.stringify([
    state.started.input,
    state.started.by,
    [...state.open]
      .map((request) => [
        request.node.id,
        request.escalated,
        namesOf(request),
        viewRequest(state, request).delegations?.map(({ from, to }) => [from, to]),
      ])
      .sort(),
    keyOfCalls(state),
    paidNoes(state),
    state.ending?.outcome.status,
    [...state.undos].map(({ id, status }) => `${id} ${status}`).sort(),
    [...state.nodes.values()].map((node) => [
      node.id,
      node.status,
      node.within && [node.within.value, node.within.isListed, node.within.declined?.label],
      node.status === 'passed' && state.plan.graph.get(node.label).kind === 'step' && outputOf(node),
      startedRounds(node),
      node.kickbacksSent,
      node.kickbacksReceived,
      node.current.refusal?.target,
      node.current.refusal?.items,
      [...(node.current.grants ?? [])],
      state.plan.graph.get(node.label).keepIfUnchanged && node.lastYes?.subject,
      draining.has(node),
      node.lastYes && counts(node) && judge?.traitsOf(namesOf(node.lastYes), state.started.by, seatsOf(node.lastYes)),
    ]),
  ]);
}

/** The machine advances a state in place, so each branch needs its own. Events are never written to, and are shared. */
function copy(value, copies) {
  if (typeof value !== 'object' || value === null || (value.type && value.seq)) return value;
  if (copies.has(value)) return copies.get(value);
  const twin = new value.constructor();
  copies.set(value, twin);
  if (value instanceof Map) for (const [key, item] of value) twin.set(key, copy(item, copies));
  else if (value instanceof Set) for (const item of value) twin.add(copy(item, copies));
  else for (const key of Object.keys(value)) twin[key] = copy(value[key], copies);
  return twin;
}
