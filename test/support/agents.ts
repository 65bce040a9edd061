import { z } from 'zod';
import { step, tool } from '../../compiler/dsl/index.js';
import { ask, flow, text } from './flows.js';

export const refundInput = z.object({ amount: z.number() });

/** A refund that a person allows, unless it is small. */
export function refundTool({ allow = {}, pay = {}, ...options } = {}) {
  const gate = ask('allow', { waiveWhen: { 'item.amount': { lte: 100 } }, final: 'decline', ...allow });
  const steps = [gate, step('pay', { irreversible: true, ...text, ...pay })];
  return tool('refund', { input: refundInput, maxCalls: 3, steps, ...options });
}

export const lookupTool = (options = {}) => tool('lookup', { maxCalls: 5, steps: [step('look', text)], ...options });

/** A step with tools, which gives whatever its handler returns. */
export function agentFlow(handlers, { tools = [refundTool(), lookupTool()], before = [], after = [], ...more } = {}) {
  const { agent, rules, ...options } = more;
  const steps = [...before, step('agent', { output: z.unknown(), tools, ...agent }), ...after];
  return flow({ steps, rules }, handlers, options);
}
