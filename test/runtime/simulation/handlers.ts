import { implementWorkflow } from '../../../runtime/define-workflow.js';
import { StepError } from '../../../runtime/step-error.js';
import { playAgent, watchedOnce } from './adversary.js';
import { KEYS, randomList, randomReviewers } from './nodes.js';

/** Handlers that dawdle, throw, pause, refuse and ignore their signals, and write down all that they see and return. */
export function withHandlers(defined, universe, witness) {
  const { dice } = universe;
  const hasReviewers = JSON.stringify(defined.manifest.nodes).includes('.reviewers');
  const remember = (context, call) => dice.chance(0.1) && watchedOnce(context, call, universe, witness)('note');
  function record({ runId, label, key, item, round, attempt, idempotencyKey, input }, more) {
    const id = key === undefined ? label : `${label}:${key}`;
    const call = { runId, id, item, round, attempt, idempotencyKey, input: structuredClone({ ...input }), ...more };
    witness.calls.push(call);
    return call;
  }

  async function undo(context) {
    const { output, reason, runKey } = context;
    const call = record(context, { isUndo: true, output, reason, runKey });
    await remember(context, call);
    await universe.sleep(dice.pick([5, 5, 5, 150, 150, 800]));
    call.outputs = { ...context.outputs };
    if (dice.chance(0.1)) throw new Error('boom');
    call.hasReturned = true;
  }

  const handlerOf = (node) => async (context) => {
    const { resumed, findings, history, previous, signal } = context;
    const replies = context.replies.map(({ value }) => value);
    const call = record(context, { resumed, findings, history, previous, replies, ending: context.outcome?.status });
    if (context.tools) await playAgent(context, call, universe, witness);
    else await remember(context, call);
    if (call.wasLetGo) return { size: 0, stamp: witness.void.at(-1) };
    if (call.isHasty) return { size: 0, stamp: 'with calls open' };
    const stopped = new Promise(
      (resolve) => dice.chance(node.irreversible ? 0.2 : 0.6) && signal.addEventListener('abort', resolve),
    );
    await Promise.race([
      stopped,
      universe.sleep(
        dice.weighted([
          [12, 5],
          [6, 150],
          [3, 800],
          [node.irreversible ? 5 : 0.6, node.irreversible ? 9000 : 6500],
          // Long enough to be given up on, resolved and started again.
          [node.irreversible && node.timeoutMs ? 25 : 0, 6200],
        ]),
      ),
    ]);
    // They are read last, when the run may have moved on.
    call.outputs = { ...context.outputs };
    if (dice.chance(node.irreversible ? 0.2 : 0.06)) throw new Error('boom');
    call.hadNoEffect = dice.chance(0.03);
    if (call.hadNoEffect)
      throw new StepError('nothing happened', { noEffect: true, retry: dice.pick([false, '1s', undefined]) });
    if (node.suspend && dice.chance(resumed ? 0.2 : 0.7)) return context.suspend();
    call.returned = node.kind === 'check' ? verdict(node) : await output(node, context);
    call.hasReturned = true;
    return call.returned;
  };

  function verdict({ targets, scope }) {
    const isAfterScope = !scope && defined.manifest.nodes.some((node) => node.scope && targets.includes(node.label));
    if (dice.chance(isAfterScope ? 0.4 : 0.7)) return { approved: true };
    const target = dice.maybe(0.3, dice.pick(targets));
    const picks = !scope && defined.manifest.nodes.find(({ label }) => label === (target ?? targets[0]))?.scope;
    return { approved: false, note: witness.token(), target, items: dice.maybe(picks ? 0.5 : 0, [dice.pick(KEYS)]) };
  }

  /** Each round has its own list, which is now and then empty, too long, or has a key twice. */
  const list = () =>
    dice.weighted([
      [30, randomList(dice)],
      [2, []],
      [1, [...randomList(dice), ...randomList(dice)]],
    ]);

  async function output({ label, output: schema }, { runId, artifact }) {
    if (!schema) return undefined;
    if (dice.chance(0.02)) return 'not what the schema asks for';
    const value = dice.chance(0.5) ? { size: 2, stamp: 'as ever' } : { size: dice.below(3), stamp: witness.token() };
    if (hasReviewers) Object.assign(value, randomReviewers(dice));
    const at = new Date(universe.now() + dice.pick([-1000, 300, 3000])).toISOString();
    if (schema.properties.list) return { ...value, list: list(), at: dice.chance(0.05) ? 'soon' : at };
    if (!schema.properties.file) return value;
    const path = `/${runId}/${label}/${value.stamp}`;
    // An intact file holds its own path. One that is tampered with while it is being made is made again.
    for (;;) {
      universe.tampered.delete(path);
      const file = await artifact(path);
      if (file.size === path.length) return { ...value, file };
    }
  }

  const handled = defined.manifest.nodes.filter(({ kind }) => kind === 'step' || kind === 'check');
  const entryOf = (node) => (node.undo ? { run: handlerOf(node), undo } : handlerOf(node));
  return implementWorkflow(defined, Object.fromEntries(handled.map((node) => [node.label, entryOf(node)])));
}
