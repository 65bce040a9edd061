import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, reviewed, text } from '../../support/flows.js';
import { decide, logged, no, notesOf, refusal, requestAt, yes } from './play.js';

const sendBack = (label) => ask(label, { needs: ['write'], target: 'write', maxKickbacks: 2 });

export function lateNotes(test) {
  test('a no to a superseded request says who won, and reaches the target the next time that it is called', async ({
    start,
  }) => {
    const two = flow([step('write', text), sendBack('legal'), sendBack('brand')]);
    const { engine, run } = await start(two);
    const { id } = requestAt(run, 'brand');
    await engine.answer(requestAt(run, 'legal').id, no('risky'));
    for (const _repeat of [1, 2]) {
      const { message, details } = await refusal(engine.answer(id, no('ugly', 'lee')), 'request-closed');
      expect(message).toContain('dana said no at "legal"');
      expect(details).toMatchObject({ noteKept: true, request: { state: 'superseded' } });
    }
    let next = await engine.resume(run.id);
    expect(notesOf(two.calls('write')[1].findings)).toEqual(['risky', 'ugly']);
    expect(requestAt(next, 'brand').kickbacksLeft).toBe(2);

    await refusal(engine.answer(id, no('the logo too', 'kim')), 'request-closed');
    expect(notesOf(requestAt(await engine.get(run.id), 'brand').notes)).toEqual(['ugly', 'the logo too']);
    // Its gate decides again before the step has seen it.
    next = await decide(engine, next, 'brand', yes());
    await decide(engine, next, 'legal', no('still risky'));
    expect(notesOf(two.calls('write')[2].findings)).toEqual(['the logo too', 'still risky']);
    expect(await logged(engine, run.id, 'late-no')).toHaveLength(2);
  });

  test('a late no has a suspended target called again at once', async ({ start }) => {
    const write = ({ findings, suspend, resumed }) =>
      findings.length === 0 ? 'draft' : (resumed ?? suspend(notesOf(findings)));
    const suspend = { question: 'Rewrite it?', detail: z.array(z.string()), value: z.string() };
    const { engine, run } = await start(
      flow([step('write', { ...text, suspend }), sendBack('legal'), sendBack('brand')], { write }),
    );
    const first = requestAt(await decide(engine, run, 'legal', no('risky')), 'write');
    await refusal(engine.answer(requestAt(run, 'brand').id, no('ugly', 'lee')), 'request-closed');
    expect((await refusal(engine.answer(first.id, { by: 'sam', value: 'x' }), 'request-closed')).message).toContain(
      'lee',
    );
    expect((await engine.resume(run.id)).requests).toMatchObject([
      { kind: 'suspend', round: 2, subject: ['risky', 'ugly'] },
    ]);
  });

  test('a no after the run has passed is logged, and changes nothing else', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    const ended = await decide(engine, run, 'review', yes());
    const { details } = await refusal(engine.answer(run.requests[0].id, no('wait!', 'lee')), 'request-closed');
    expect(details.noteKept).toBe(false);
    expect(await logged(engine, run.id, 'late-no')).toMatchObject([{ by: 'lee', note: 'wait!' }]);
    expect(await engine.get(run.id)).toEqual({ ...ended, updatedAt: expect.any(String) });
  });
}
