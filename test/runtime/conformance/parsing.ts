import { randomUUID } from 'node:crypto';
import { expect, vi } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow } from '../../support/flows.js';
import { decide, logged, refusal, yes } from './play.js';

const id = z.string().default(randomUUID);

const asking = (value) =>
  flow([step('draft', { suspend: { question: 'Which?', value } })], {
    draft: ({ resumed, suspend }) => resumed ?? suspend(),
  });

export function parsing(test) {
  test('a default outside its own checks does not stop its run', async ({ start, restart }) => {
    const inviting = flow({
      input: z.object({ tags: z.array(z.string()).min(1).default([]) }),
      steps: [ask('review', { form: z.object({ cc: z.email().default('') }) }), step('send')],
    });
    const { engine, run } = await start(inviting);
    await engine.answer(run.requests[0].id, yes());
    expect((await (await restart(engine, inviting)).resume(run.id)).status).toBe('passed');
    expect(inviting.calls('send')).toMatchObject([{ input: { tags: [] }, outputs: { review: { form: { cc: '' } } } }]);
  });

  test('a pipe does not stop its run, and conditions read its result', async ({ start, restart }) => {
    const counting = flow({
      input: z.object({ count: z.string().pipe(z.coerce.number()) }),
      steps: [ask('ok'), step('use', { when: { 'input.count': 3 } })],
    });
    const { engine, run } = await start(counting, { count: '3' });
    expect((await decide(await restart(engine, counting), run, 'ok', yes())).status).toBe('passed');
    expect(counting.calls('use').map(({ input }) => input)).toEqual([{ count: 3 }]);
  });

  test('an input, an output, a form and a reply are each transformed once', async ({ start, restart }) => {
    const shout = vi.fn((text) => `${text}!`);
    const loud = z.object({ text: z.string().transform(shout) });
    const draft = ({ resumed, suspend }) => resumed ?? suspend();
    const steps = [
      step('draft', { output: loud, suspend: { question: 'Which?', value: loud } }),
      ask('review', { form: loud }),
      step('send'),
    ];
    const shouting = flow({ input: loud, steps }, { draft });
    let { engine, run } = await start(shouting, { text: 'input' });
    run = await decide(engine, run, 'draft', { by: 'dana', value: { text: 'reply' } });
    engine = await restart(engine, shouting);
    await engine.answer(run.requests[0].id, yes('dana', { form: { text: 'form' } }));
    await (await restart(engine, shouting)).resume(run.id);
    expect(shouting.calls('send')).toMatchObject([
      { input: { text: 'input!' }, outputs: { draft: { text: 'reply!!' }, review: { form: { text: 'form!' } } } },
    ]);
    expect(shout.mock.calls.map(([text]) => text)).toEqual(['input', 'reply', 'reply!', 'form']);
  });

  test('a result that is not JSON is refused by name, and blamed on its schema', async ({ open }) => {
    const dated = z.object({ due: z.string().transform((text) => new Date(text)) });
    const given = { due: '2030-01-01' };
    const problem = 'due: is parsed into an instance of Date, which JSON cannot hold: make its schema give JSON';
    const steps = [step('make', { output: dated }), ask('review', { needs: [], form: dated })];
    const dating = flow({ input: dated.optional(), steps }, { make: () => given });
    const engine = await open(dating);
    expect((await refusal(engine.start(dating, given), 'input-invalid')).message).toBe(`input.${problem}`);
    const { failures, requests } = await engine.start(dating);
    expect(failures).toMatchObject([{ code: 'output-invalid', message: expect.stringContaining(`output.${problem}`) }]);
    const error = await refusal(engine.answer(requests[0].id, yes('dana', { form: given })), 'answer-invalid');
    expect(error.message).toBe(`form.${problem}`);
  });

  test('a start is recognised when it is repeated, whatever parsing would now make of it', async ({ open }) => {
    let isInTime = true;
    const input = z.object({ id, due: z.string().refine(() => isInTime, 'is past') });
    const ordering = flow({ input, steps: [ask('ok')] });
    const engine = await open(ordering);
    const run = await engine.start(ordering, { due: 'today' }, { id: 'one' });
    expect(await engine.start(ordering, { due: 'today' }, { id: 'one' })).toEqual(run);
    isInTime = false;
    expect(await engine.start(ordering, { due: 'today' }, { id: 'one' })).toEqual(run);
    await refusal(engine.start(ordering, { due: 'tomorrow' }, { id: 'one' }), 'input-invalid');
    await refusal(engine.start(ordering, { due: 'today' }, { id: 'two' }), 'input-invalid');
    await refusal(engine.get('two'), 'run-unknown');
  });

  test('inputs that are not JSON are told apart by what they are parsed into', async ({ open }) => {
    const tagging = flow({ input: z.set(z.string()).transform((tags) => [...tags]), steps: [ask('ok')] });
    const engine = await open(tagging);
    const run = await engine.start(tagging, new Set(['a']), { id: 'one' });
    expect(await engine.start(tagging, new Set(['a']), { id: 'one' })).toEqual(run);
    await refusal(engine.start(tagging, new Set(['b']), { id: 'one' }), 'run-conflict');
  });

  for (const part of ['form', 'value']) {
    test(`a ${part} is recognised when it is repeated, whatever parsing would now make of it`, async ({ start }) => {
      let isInTime = true;
      const schema = z.object({ id, due: z.string().refine(() => isInTime) });
      const answer = (due) => ({ by: 'dana', ...(part === 'form' && { approved: true }), [part]: { due } });
      const { engine, run } = await start(part === 'form' ? flow([ask('ok', { form: schema })]) : asking(schema));
      const [request] = run.requests;
      await Promise.all([engine.answer(request.id, answer('today')), engine.answer(request.id, answer('today'))]);
      isInTime = false;
      await engine.answer(request.id, answer('today'));
      expect(await logged(engine, run.id, 'request-answered')).toHaveLength(1);
      await expect(engine.answer(request.id, answer('tomorrow'))).rejects.toMatchObject({
        code: expect.stringMatching(/^(request-closed|already-answered)$/),
      });
    });
  }
}
