import { implementWorkflow } from '../../../runtime/define-workflow.js';
import { StepError } from '../../../runtime/step-error.js';

/** Handlers that dawdle, throw, pause, refuse and ignore their signals, and write down all that they see and return. */
export function withHandlers(defined, universe, witness) {
  const { dice } = universe;
  const handlerOf = (node) => async (context) => {
    const { runId, label, round, attempt, resumed, idempotencyKey, findings, history, previous, signal } = context;
    const call = { runId, label, round, attempt, resumed, idempotencyKey, findings, history, previous };
    Object.assign(call, { input: context.input, replies: context.replies.map(({ value }) => value) });
    witness.calls.push(call);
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

  const verdict = ({ targets }) =>
    dice.chance(0.7)
      ? { approved: true }
      : { approved: false, note: witness.token(), target: dice.maybe(0.3, dice.pick(targets)) };

  async function output({ label, output: schema }, { runId, artifact }) {
    if (!schema) return undefined;
    if (dice.chance(0.02)) return 'not what the schema asks for';
    const value = dice.chance(0.5) ? { size: 2, stamp: 'as ever' } : { size: dice.below(3), stamp: witness.token() };
    if (!schema.properties.file) return value;
    const path = `/${runId}/${label}/${value.stamp}`;
    // An intact file holds its own path. One that is tampered with while it is being made is made again.
    for (;;) {
      universe.tampered.delete(path);
      const file = await artifact(path);
      if (file.size === path.length) return { ...value, file };
    }
  }

  const handled = defined.manifest.nodes.filter(({ kind }) => kind !== 'approval');
  return implementWorkflow(defined, Object.fromEntries(handled.map((node) => [node.label, handlerOf(node)])));
}
