import { approval, requireHumanBefore, step, tool, workflow } from 'remand';
import { z } from 'zod';

const order = z.string().describe('The id of an order, such as A-1');
export const Order = z.object({ id: z.string(), item: z.string(), total: z.number(), state: z.string() });

export default workflow('support-agent', {
  description: 'An agent looks into a complaint, refunds what is owed, and drafts a reply for a person to read.',
  input: z.object({ message: z.string() }),
  steps: [
    step('agent', {
      output: z.string().min(1),
      tools: [
        tool('lookup', {
          description: 'Finds an order, or gives null',
          input: z.object({ order }),
          maxCalls: 10,
          steps: [step('find', { output: Order.nullable() })],
        }),
        tool('refund', {
          description: 'Refunds an order. A person may say no',
          input: z.object({ order, amount: z.number().positive() }),
          maxCalls: 3,
          steps: [
            approval('allow', {
              question: 'Refund this?',
              waiveWhen: { 'item.amount': { lte: 100 } },
              final: 'decline',
            }),
            step('pay', { irreversible: true, output: z.object({ receipt: z.string() }) }),
          ],
        }),
      ],
    }),
    approval('review', { question: 'Send this reply?', target: 'agent', maxKickbacks: 2 }),
    step('send', { irreversible: true }),
  ],
  rules: [
    requireHumanBefore('pay', { id: 'LARGE-REFUND', when: { 'item.amount': { gt: 100 } } }),
    requireHumanBefore('send', { id: 'READ-FIRST' }),
  ],
});
