import { expect } from 'vitest';
import { begin, createPlan, fold, transition, viewRun } from '../../../runtime/machine/index.js';
import { isIrreversible } from '../../../schemas/manifest/nodes.js';
import { Dice } from '../simulation/dice.js';
import { groupsOf, PEOPLE, randomList } from '../simulation/nodes.js';
import { randomVersions } from '../simulation/workflows.js';

/**
 * Plays a run with seeded choices. Before each write, `'refold'` rebuilds the state from the stored log, and `'crash'`
 * also loses the running handlers. The events of one write are stored together, so no restart can fall between them.
 */
function play(plan, seed, restart) {
  const dice = new Dice(seed);
  let ids = 0;
  const around = { now: 0, nextId: () => `request-${ids++}`, drive: { slots: Infinity } };
  const stored = [];
  const keep = (events) => stored.push(...JSON.parse(JSON.stringify(events)));
  const input = { ...randomValue(dice), tag: 'one', flags: ['x'] };
  const first = begin({ runId: 'run', plan, input, by: 'ana' }, around);
  let { state } = first;
  keep(first.events);

  function send(command) {
    if (restart) state = fold(stored, () => plan);
    const { events } = transition(state, command, around);
    keep(events);
    const [dropped] = state.draining;
    if (dropped) send({ type: 'settle', execution: dropped.seq, outcome: { kind: 'interrupted' } });
  }
  const running = () => [...state.executions.values()].sort((left, right) => left.node.id.localeCompare(right.node.id));

  send({ type: 'dequeue' });
  for (let turn = 0; turn < 60 && !state.end; turn++) {
    // An irreversible step is the one thing that a crash is meant to fail.
    if (restart === 'crash' && !running().some(({ node }) => isIrreversible(plan.graph.get(node.label))))
      for (const { seq } of running()) send({ type: 'settle', execution: seq, outcome: { kind: 'interrupted' } });
    const { requests, waits } = viewRun(state);
    const chosen = dice.pick([...running(), ...requests, ...waits.filter(({ until }) => !until)]);
    around.now += 300;
    if (!chosen) send({ type: 'tick' });
    else if (chosen.since) send({ type: 'send', label: chosen.label, key: chosen.key, value: 'here' });
    else if (chosen.id) send({ type: 'answer', requestId: chosen.id, answer: answerTo(chosen, dice) });
    else send({ type: 'settle', execution: chosen.seq, outcome: outcomeOf(plan.graph.get(chosen.node.label), dice) });
  }
  return { log: stored, state };
}

function answerTo({ kind }, dice) {
  const by = dice.pick(PEOPLE);
  return {
    by,
    groups: groupsOf(by),
    ...(kind === 'suspend' ? { value: 'go' } : { approved: dice.chance(0.75), note: 'a note' }),
  };
}

function outcomeOf({ kind, suspend }, dice) {
  if (dice.chance(0.05)) return { kind: 'failed', code: 'threw', message: 'boom' };
  if (kind === 'check') return dice.chance(0.7) ? { kind: 'passed' } : { kind: 'refused', note: 'red' };
  return suspend && dice.chance(0.5) ? { kind: 'suspended' } : { kind: 'passed', output: randomValue(dice) };
}

function randomValue(dice) {
  return { size: dice.below(3), stamp: 'as ever', list: randomList(dice), at: '1970-01-01T00:00:03Z' };
}

/** All that was decided, without the marks that a crash is meant to leave. */
function verdicts(log) {
  const marks = ['node-started', 'node-interrupted', 'result-dropped', 'undo-started', 'undo-interrupted'];
  return log
    .filter(({ type }) => !marks.includes(type))
    .map(({ seq: _seq, attempt: _attempt, ...verdict }) =>
      typeof verdict.message === 'number' ? { ...verdict, message: 'a seq' } : verdict,
    );
}

/** Plays each seed with and without restarts, and gives the kinds of rule that were broken on the way. */
export function expectSameVerdicts(seeds) {
  const brokenKinds = new Set();
  for (let seed = 0; seed < seeds; seed++) {
    const { manifest } = randomVersions(new Dice(seed))[1];
    const plan = createPlan(manifest, 'digest');
    const whole = play(plan, seed);
    expect(play(plan, seed, 'refold').log, `seed ${seed}`).toEqual(whole.log);
    expect({ ...fold(whole.log, () => plan), unexamined: whole.state.unexamined }, `seed ${seed}`).toEqual(whole.state);
    // Under a scope's `concurrency`, a crash may give the slot to another item, and these choices go by what is running.
    if (!manifest.nodes.some(({ concurrency }) => concurrency))
      expect(verdicts(play(plan, seed, 'crash').log), `seed ${seed}`).toEqual(verdicts(whole.log));
    for (const { rule } of whole.log) if (rule) brokenKinds.add(manifest.rules.find(({ id }) => id === rule).kind);
  }
  return brokenKinds;
}
