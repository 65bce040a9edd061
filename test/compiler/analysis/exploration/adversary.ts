import { isDeepStrictEqual } from 'node:util';

// Plays the handler of a step with tools, which may be a model that does whatever it likes, and judges its calls by the
// log alone.

const callOf = ({ seq }, tool, key, input, more) => ({
  type: 'call',
  execution: seq,
  tool,
  key,
  givenDigest: JSON.stringify(input),
  parsed: { input },
  ...more,
});
const madeBy = ({ current }) => [...(current.calls?.values() ?? [])].map(({ made }) => made);
const isOpen = ({ tools }) => tools.some(({ tool }) => tool.open.size > 0);

/**
 * What a running caller may do next: any call, whatever is still open, under keys that it reuses in each round and with
 * any arguments. It passes once its calls have ended, and is let go while they wait.
 */
export function callerMoves(state, execution, valuesOf) {
  const { node, seq } = execution;
  const key = `k${madeBy(node).length}`;
  const calls = node.tools
    .filter(({ node: { label }, tool }) => tool.spent < state.plan.graph.get(label).maxCalls)
    .flatMap(({ node: { label } }) => valuesOf(label, node).map((input) => callOf(execution, label, key, input)));
  const isWaiting = node.tools.every(({ running }) => running === 0);
  const outcomes = isOpen(node)
    ? [{ kind: 'let-go', seen: state.seq }].filter(() => isWaiting)
    : valuesOf(node.label, node).map((output) => ({ kind: 'passed', output }));
  return [...calls, ...outcomes.map((outcome) => ({ type: 'settle', execution: seq, outcome }))];
}

/** Misdeeds that lead nowhere new. `eventsOf` plays one on a copy of the run. */
export function tryMisdeeds(state, log, valuesOf, eventsOf, seen) {
  const attempt = (misdeed, command, expected) => {
    const events = eventsOf(command).filter(({ type }) => type !== 'run-failed');
    const got = events.map(({ code, status, type }) => code ?? status ?? type);
    seen.types.add(misdeed);
    if (got.join() !== expected) seen.faults.add(`${misdeed} leads to ${got.join() || 'nothing'}`);
  };
  for (const { node: scope, tool } of state.scopes.values()) {
    if (!tool) continue;
    const [{ label }, { caller }] = [scope, tool];
    const [input] = valuesOf(label, caller);
    const starts = log.filter(({ type, label }) => /^node-(started|resumed)$/.test(type) && label === caller.label);
    const execution = caller.status === 'running' ? starts.pop() : undefined;
    const stale = starts.at(-1);
    if (stale) attempt('a call after its end', callOf(stale, label, 'late', input), '');
    if (!execution) continue;
    const made = madeBy(caller).findLast((call) => call.label === label);
    if (made) {
      attempt('a replay', callOf(execution, label, made.key, JSON.parse(made.givenDigest)), '');
      attempt('a replay with other arguments', callOf(execution, label, made.key, 'other'), 'call-mismatch');
    }
    const calls = log.filter((event) => event.type === 'call-started' && event.label === label);
    const invalid = callOf(execution, label, 'bad', 'other', { parsed: { problem: 'it does not fit' } });
    if (calls.length < state.plan.graph.get(label).maxCalls) attempt('an invalid call', invalid, 'invalid');
    else {
      attempt('a call too many', callOf(execution, label, 'more', 'other'), 'exhausted');
      attempt('calling on', callOf(execution, label, 'more', 'other', { wasTold: true }), 'calls-exhausted');
    }
    for (const { call } of tool.facts)
      attempt('a fact again', callOf(execution, label, 'again', call.made.input), 'repeated');
    if (tool.open.size > 0)
      attempt(
        'returning early',
        { type: 'settle', execution: execution.seq, outcome: { kind: 'passed' } },
        'calls-open',
      );
  }
}

/** Looks at the events of a log from `from` on. */
export function observeCalls(state, log, from, effects, seen) {
  const { graph } = state.plan;
  for (const [index, event] of log.entries()) {
    if (index < from) continue;
    const { type, label } = event;
    if (
      type === 'call-started' &&
      log.filter((other) => other.type === type && other.label === label).length > graph.get(label).maxCalls
    )
      seen.faults.add(`${label} is called more than maxCalls`);
    if (type === 'node-started' && graph.isInTool(label)) observeStart(state, log.slice(0, index + 1), effects, seen);
  }
}

function observeStart(state, log, effects, seen) {
  const { graph } = state.plan;
  const start = log.at(-1);
  const { scope, irreversible } = graph.get(start.label);
  const callAt = ({ item, seq }) =>
    log.findLast(
      (event) => event.type === 'call-started' && event.label === scope && event.item === item && event.seq < seq,
    );
  const call = callAt(start);
  const inCall = log.filter((event) => event.seq > call.seq && event.item === call.item);
  const yeses = inCall.filter(
    ({ type, label, requestId }) => type === 'node-passed' && requestId && graph.isYesFor(label, start.label),
  );
  const given = effects.find(({ execution }) => execution === start.seq).itemValue;
  const approved = yeses.map(({ requestId }) => state.requests.get(requestId).subject.item);
  if (![call.input, ...approved].every((input) => isDeepStrictEqual(input, given)))
    seen.faults.add(`${start.label} starts with other arguments than were given and approved`);

  const kickbackAfter = ({ seq }) =>
    log.find((event) => event.type === 'kickback' && event.seq > seq && event.voided.includes(call.caller));
  if (kickbackAfter(call)) seen.types.add('a start in a fact');
  if (!irreversible) return;
  for (const earlier of log.filter(({ type, label }) => type === 'node-started' && label === start.label).map(callAt)) {
    if (earlier.round >= call.round) continue;
    seen.types.add('a payment after a fact');
    if (earlier.givenDigest === call.givenDigest) seen.faults.add(`${start.label} is repeated with the same arguments`);
    if (yeses.length === 0) seen.reworking.add(kickbackAfter(earlier).label);
  }
}

/** All of a run's calls that can bear on what it does next. */
export function keyOfCalls({ scopes }) {
  return [...scopes.values()].map(({ tool }) => {
    if (!tool) return null;
    const facts = tool.facts.map(({ key, call, outside }) => [
      key,
      call.made.round,
      call.ended ? null : [...outside.values()].map(({ status, results }) => [status, results.at(-1)?.output]),
    ]);
    const last = madeBy(tool.caller).at(-1);
    return [
      tool.spent,
      facts,
      [...tool.open].map(({ key }) => key),
      last?.key,

      tool.caller.status === 'running',
    ];
  });
}
