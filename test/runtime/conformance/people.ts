import { expect } from 'vitest';
import { z } from 'zod';
import { requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text } from '../../support/flows.js';
import { decide, logged, no, past, refusal, requestAt, yes } from './play.js';

const staff = { groups: ['staff'] };
const legal = { groups: ['legal'] };
const fromInput = { from: 'input.reviewers', within: ['@staff'] };
const input = z.object({ reviewers: z.array(z.string()).optional() });
const reviewing = (options, more = [], rules = []) => flow({ input, steps: [ask('review', options), ...more], rules });
const waitingFor = async (engine, name, { groups } = {}) => (await engine.requests({ for: name, groups })).length;

export function people(test) {
  test('approvers from data count only if they are listed and within', async ({ start }) => {
    const { engine, run } = await start(reviewing({ approvers: fromInput, quorum: 'all' }), {
      reviewers: ['ana', 'Ben', ' ANA '],
    });
    const { id, ...request } = requestAt(run, 'review');
    expect(request).toMatchObject({ approvers: ['ana', 'Ben'], within: ['@staff'], quorum: 2 });
    expect([await waitingFor(engine, 'ana'), await waitingFor(engine, 'ana', staff)]).toEqual([0, 1]);
    await refusal(engine.answer(id, yes('ana')), 'not-approver');
    expect((await refusal(engine.answer(id, yes('cy', staff)), 'not-approver')).message).not.toMatch(/Ben/);
    expect((await decide(engine, run, 'review', yes('ana', staff))).status).toBe('paused');
    expect((await decide(engine, run, 'review', yes('ben', staff))).status).toBe('passed');
    expect((await logged(engine, run.id, 'answer-barred')).map(({ why }) => why)).toEqual(['outside', 'not-listed']);
  });

  test('a list that names nobody, or not everybody, is unanswerable and never anyone', async ({ open }) => {
    const all = reviewing({ approvers: fromInput, quorum: 'all', excludeStarter: true });
    const engine = await open(all);
    const cases = [
      [undefined, /input.reviewers is missing/],
      [[], /is empty/],
      [['ana', ' '], /no name as its entry 2/],
      [['ana', '@staff'], /nobody knows who is in @staff/],
      [['ana', 'sam'], /needs 2 yeses, and only 1/],
    ];
    for (const [reviewers, message] of cases) {
      const run = await engine.start(all, { reviewers }, { by: 'sam' });
      expect(run).toMatchObject({
        requests: [],
        failures: [{ code: 'unanswerable', message: expect.stringMatching(message) }],
      });
    }
  });

  test('a yes is not kept for another list of approvers', async ({ start }) => {
    const kept = { approvers: { from: 'pick', within: ['@staff'] }, about: 'draft', keepIfUnchanged: true };
    const picking = flow(
      [step('pick', text), step('draft', text), ask('review', kept), ask('last', { target: 'pick', maxKickbacks: 2 })],
      {
        draft: () => 'the same',
        pick: inTurn(
          () => 'ana',
          () => 'ana',
          () => 'ben',
        ),
      },
    );
    const { engine, run } = await start(picking);
    const again = await decide(engine, await decide(engine, run, 'review', yes('ana', staff)), 'last', no('again'));
    expect(requestAt(await decide(engine, again, 'last', no('again')), 'review').approvers).toEqual(['ben']);
  });

  test('a seat that is handed on is one vote, for someone who matches delegable', async ({ start }) => {
    const options = { approvers: ['ana', 'ben', '@board'], quorum: 2, delegable: ['@legal'] };
    const { engine, run } = await start(reviewing(options, [ask('sign', { distinctFrom: 'review' })]));
    const { id } = requestAt(run, 'review');
    const handed = await engine.delegate(id, { by: 'ana', to: 'lee' });
    expect(handed.delegations).toMatchObject([{ from: 'ana', to: 'lee', by: 'ana' }]);
    await engine.delegate(id, { by: 'ops', from: 'ana', to: 'Lee' });
    const waiting = [waitingFor(engine, 'ana'), waitingFor(engine, 'lee'), waitingFor(engine, 'lee', legal)];
    expect(await Promise.all(waiting)).toEqual([0, 0, 1]);
    await refusal(engine.answer(id, yes('ana', { groups: ['board'] })), 'not-approver');
    await refusal(engine.answer(id, yes('lee')), 'not-approver');
    for (const [by, to] of [
      ['ben', 'lee'],
      ['lee', 'ben'],
      ['cy', 'max'],
    ])
      await refusal(engine.delegate(id, { by, to }), 'delegation-refused');
    await engine.answer(id, yes('lee', legal));
    await refusal(engine.delegate(id, { by: 'ana', to: 'ana' }), 'delegation-refused');
    expect(await logged(engine, run.id, 'request-delegated')).toHaveLength(1);
    expect(requestAt(await decide(engine, run, 'review', yes('ben')), 'sign').barred).toEqual(['lee', 'ana', 'ben']);
    expect((await engine.request(id)).answers[0]).toMatchObject({ by: 'lee', onBehalfOf: 'ana', groups: ['legal'] });
    await refusal(engine.delegate(id, { by: 'ben', to: 'max' }), 'request-closed');
  });

  test('a seat can be passed on and taken back, and never comes from or goes to the barred', async ({ start }) => {
    const options = { approvers: ['ana', 'sam'], excludeStarter: true, delegable: ['lee', 'max', 'sam'] };
    const { engine, run } = await start(reviewing(options), {}, { by: 'sam' });
    const { id } = requestAt(run, 'review');
    for (const [by, to] of [
      ['sam', 'lee'],
      ['ana', 'sam'],
      ['ana', 'stranger'],
    ])
      await refusal(engine.delegate(id, { by, to }), 'delegation-refused');
    await engine.delegate(id, { by: 'ana', to: 'lee' });
    expect((await engine.delegate(id, { by: 'lee', to: 'max' })).delegations).toMatchObject([
      { from: 'ana', to: 'max' },
    ]);
    await refusal(engine.answer(id, yes('lee')), 'not-approver');
    expect((await engine.delegate(id, { by: 'ana', to: 'ana' })).delegations).toEqual([]);
    expect((await decide(engine, run, 'review', yes('ana'))).status).toBe('passed');
  });

  test('a rule judges a delegate as the person who said yes', async ({ start }) => {
    const rule = requireHumanBefore('pay', { among: ['ana'], mode: 'suspend' });
    const { engine, run } = await start(
      reviewing({ approvers: ['ana'], delegable: ['lee'] }, [step('pay')], [rule]),
      {},
    );
    await engine.delegate(requestAt(run, 'review').id, { by: 'ana', to: 'lee' });
    expect(requestAt(await decide(engine, run, 'review', yes('lee')), 'pay').kind).toBe('hold');
  });

  test('with recall the starter may say no, and still not yes', async ({ start }) => {
    const options = { approvers: ['ana'], excludeStarter: true, final: 'decline' };
    const { engine, run } = await start(reviewing({ ...options, recall: true }), {}, { by: 'sam' });
    await refusal(engine.answer(run.requests[0].id, yes('sam')), 'not-approver');
    await refusal(engine.answer(run.requests[0].id, no('not mine', 'cy')), 'not-approver');
    expect((await decide(engine, run, 'review', no('sent too soon', 'sam'))).declined).toMatchObject({ by: 'sam' });
    const other = await start(reviewing(options), {}, { by: 'sam' });
    await refusal(other.engine.answer(other.run.requests[0].id, no('sent too soon', 'sam')), 'not-approver');
  });

  test('reminders that were missed merge into one, and end with their request', async ({ start }) => {
    const { engine, run } = await start(reviewing({ remind: '300ms' }), {});
    const { openedAt } = requestAt(run, 'review');
    await past(new Date(Date.parse(openedAt) + 1000).toISOString());
    const { remindedAt } = requestAt(await engine.get(run.id), 'review');
    await decide(engine, run, 'review', yes());
    const reminders = await logged(engine, run.id, 'request-reminded');
    expect(reminders.filter(({ at }) => at === remindedAt)).toHaveLength(1);
    await past(new Date(Date.now() + 400).toISOString());
    expect(await logged(engine, run.id, 'request-reminded')).toEqual(reminders);
  });

  test('a form starts from its prefill, which is in the subject and is what a bare yes approves', async ({ open }) => {
    const form = z.object({ body: z.string(), cc: z.string().optional() });
    const editing = flow(
      [
        step('draft', { output: form }),
        ask('edit', { about: 'input', form, prefill: { body: 'draft.body', cc: 'draft.cc' } }),
      ],
      { draft: () => ({ body: 'Dear all', cc: 'ana' }) },
    );
    const engine = await open(editing);
    const [bare, edited] = [await engine.start(editing), await engine.start(editing)];
    const draft = { body: 'Dear all', cc: 'ana' };
    expect(requestAt(bare, 'edit')).toMatchObject({ prefill: draft, subject: { draft } });
    expect((await decide(engine, bare, 'edit', yes())).outputs.edit.form).toEqual(draft);
    const { outputs } = await decide(engine, edited, 'edit', yes('dana', { form: { body: 'Hello' } }));
    expect(outputs.edit.form).toEqual({ body: 'Hello' });
  });

  test('a reply starts from what the handler gave suspend', async ({ start }) => {
    const suspend = { question: 'Title?', value: z.object({ title: z.string() }), approvers: fromInput };
    const naming = flow(
      { input, steps: [step('name', { ...text, suspend })] },
      { name: ({ suspend, resumed }) => resumed?.title ?? suspend(undefined, { prefill: { title: 'Draft' } }) },
    );
    const { engine, run } = await start(naming, { reviewers: ['ana'] });
    expect(requestAt(run, 'name')).toMatchObject({ prefill: { title: 'Draft' }, approvers: ['ana'] });
    expect((await decide(engine, run, 'name', { by: 'ana', ...staff })).outputs.name).toBe('Draft');
  });
}
