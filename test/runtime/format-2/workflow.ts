import { z } from 'zod';
import { each, step, wait } from '../../../compiler/dsl/index.js';
import { refundTool } from '../../support/agents.js';
import { ask, flow, overList, text } from '../../support/flows.js';
import { no, placeOf, yes } from '../conformance/play.js';

// The stored runs are pinned to the fingerprint of this workflow, so it must stay as it is. Its data is made up.

/** A wait ends at a time that has long passed or is far off, so that today's date decides nothing. */
export const [LONG_AGO, FAR_OFF] = ['2000-01-01T00:00:00Z', '2099-01-01T00:00:00Z'];

export function order(handlers = {}) {
  const inspect = ask('inspect', { target: 'pack', maxKickbacks: 1, onExhausted: 'decline' });
  const steps = [
    step('hold', { ...text, undo: true }),
    each('parcels', { ...overList, steps: [step('pack', text), inspect] }),
    step('agent', { output: z.array(z.string()), tools: [refundTool()] }),
    step('plan', text),
    wait('launch', { until: 'plan' }),
    ask('confirm', { needs: ['plan'], target: 'plan', maxKickbacks: 1 }),
    wait('paid', { needs: ['launch', 'confirm'], message: z.object({ receipt: z.string() }), key: 'input.seat' }),
    ask('sign', { approvers: ['ana', 'ben'], quorum: 2, delegable: ['lee'], final: 'decline' }),
    step('ship', { ...text, irreversible: true }),
  ];
  const input = z.object({ seat: z.string(), list: z.array(z.string()) });
  const usual = {
    hold: ({ idempotencyKey }) => idempotencyKey,
    agent: agentThatDraws('today'),
    plan: ({ runId, round }) => (runId === 'on-time' && round === 1 ? FAR_OFF : LONG_AGO),
  };
  const declared = { input, exclusive: 'input.seat', steps, finally: [step('archive')] };
  return flow(declared, { ...usual, ...handlers }, { name: 'order' });
}

/** Its small refund needs nobody, and its large one waits for a person. */
export function agentThatDraws(word) {
  return async ({ once, tools }) => {
    const drawn = await once('draw', () => word);
    const [small, large] = [await tools.refund('small', { amount: 5 }), await tools.refund('large', { amount: 500 })];
    return [drawn, small.status, large.status];
  };
}

/** Gives a run what it waits for, until it waits at `stop` or for nothing more. */
export async function advance(engine, runId, stop = undefined) {
  for (;;) {
    const run = await engine.resume(runId);
    const [[request], [waiting]] = [run.requests, run.waits];
    const next = request ?? waiting;
    if (!next || next.label === stop) return run;
    if (!request) await engine.send(runId, placeOf(waiting), { receipt: 'R-new' }, { key: run.input.seat });
    else await engine.answer(request.id, waiting?.until ? no('launch at once') : yes(whoseTurn(request)));
  }
}

function whoseTurn({ label, answers, delegations = [] }) {
  if (label !== 'sign') return 'dana';
  return answers.length === 0 ? 'ben' : (delegations[0]?.to ?? 'ana');
}
