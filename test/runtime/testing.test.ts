import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, each, step, wait, workflow } from '../../compiler/dsl/index.js';
import { StepError } from '../../runtime/step-error.js';
import { run } from '../../runtime/testing.js';
import { agentFlow } from '../support/agents.js';
import { build } from '../support/build.js';
import { createProject, launch, typecheck } from '../support/cli.js';
import { writeFilesIn } from '../support/pages.js';

const draft = (options = {}) =>
  build(
    workflow('draft', {
      input: z.object({ topic: z.string() }),
      steps: [
        step('write', { output: z.string() }),
        approval('review', { question: 'Good?', target: 'write', maxKickbacks: 1, ...options }),
      ],
    }),
    { write: ({ input, findings }) => [input.topic, ...findings.map(({ note }) => note)].join(' + ') },
  );

test('a no goes back with its note, and a yes passes', async () => {
  const result = await run(
    draft(),
    { topic: 'tea' },
    { answer: ({ round }) => (round === 1 ? { approved: false, note: 'milk' } : { approved: true }) },
  );
  expect(result).toMatchObject({
    status: 'passed',
    outputs: { write: 'tea + milk', review: { approvals: [{ by: 'tester' }] } },
  });
});

test('silence is a pause', async () => {
  const result = await run(draft(), { topic: 'tea' });
  expect(result).toMatchObject({ status: 'paused', requests: [{ label: 'review', subject: { write: 'tea' } }] });
});

test('a quorum is asked until it is met, and one person saying yes for ever does not meet it', async () => {
  const two = draft({ quorum: 2 });
  const inTurn = ({ answers }) => ({ approved: true, by: ['ana', 'bo'][answers.length] });
  expect((await run(two, { topic: 'tea' }, { answer: inTurn })).status).toBe('passed');
  expect((await run(two, { topic: 'tea' }, { answer: () => ({ approved: true }) })).status).toBe('paused');
});

test('an invalid answer rejects', async () => {
  await expect(run(draft(), { topic: 'tea' }, { answer: () => ({ approved: false }) })).rejects.toMatchObject({
    code: 'answer-invalid',
    message: 'note: a no needs a note that says what to fix',
  });
});

test('time is skipped only if asked, and no further than allowed', async () => {
  const cooling = build(
    workflow('cooling', { input: z.object({}), steps: [wait('first', { for: '2d' }), wait('second', { for: '2d' })] }),
    {},
  );
  expect((await run(cooling, {})).waits).toMatchObject([{ label: 'first' }]);
  expect((await run(cooling, {}, { skipTime: '3d' })).waits).toMatchObject([{ label: 'second' }]);
  expect((await run(cooling, {}, { skipTime: '4d' })).status).toBe('passed');
  await expect(run(cooling, {}, { skipTime: '3' })).rejects.toMatchObject({ code: 'option-invalid' });
});

test('skipped time escalates a request, which is asked again, and then brings its deadline', async () => {
  const slow = draft({ approvers: ['ana'], escalate: { after: '1d', to: ['bo'] }, timeout: '5d' });
  const answer = ({ approvers }) => (approvers.includes('bo') ? { approved: true, by: 'bo' } : undefined);
  expect((await run(slow, { topic: 'tea' }, { answer, skipTime: true })).status).toBe('passed');
  expect((await run(slow, { topic: 'tea' }, { skipTime: true })).failures).toMatchObject([{ code: 'timed-out' }]);
});

test('a back-off is skipped too', async () => {
  const flaky = build(workflow('flaky', { input: z.object({}), steps: [step('call', { retries: 1 })] }), {
    call: ({ attempt }) => {
      if (attempt === 1) throw new StepError('busy', { retry: '1d' });
    },
  });
  expect((await run(flaky, {}, { skipTime: true })).status).toBe('passed');
});

const parcels = (undone = []) =>
  build(
    workflow('parcels', {
      input: z.object({}),
      steps: [
        each('parcels', {
          over: ['a', 'b', 'c'],
          steps: [
            step('book', { output: z.string(), undo: true }),
            approval('allow', { question: 'Send it?', final: 'decline' }),
            wait('scan', { message: z.string(), key: 'book', timeout: '1d' }),
          ],
        }),
      ],
    }),
    { book: { run: ({ key }) => `slot-${key}`, undo: ({ output }) => void undone.push(output) } },
  );

test('each item gets its own answer and message, and a declined one is undone', async () => {
  const undone = [];
  const { status, outputs } = await run(
    parcels(undone),
    {},
    {
      answer: ({ item }) => (item === 'b' ? { approved: false, note: 'heavy' } : { approved: true }),
      send: ({ key }) => `seen at ${key}`,
    },
  );
  expect([status, undone]).toEqual(['passed', ['slot-b']]);
  expect(outputs.parcels.map((item) => item.outputs?.scan ?? item.note)).toEqual([
    'seen at slot-a',
    'heavy',
    'seen at slot-c',
  ]);
});

test('a message that never comes leaves its wait open or times it out, and one that does not fit rejects', async () => {
  const options = { answer: () => ({ approved: true }), send: ({ item }) => (item === 'c' ? undefined : 'seen') };
  expect((await run(parcels(), {}, options)).waits).toMatchObject([{ item: 'c' }]);
  expect((await run(parcels(), {}, { ...options, skipTime: true })).failures).toMatchObject([
    { code: 'timed-out', item: 'c' },
  ]);
  await expect(run(parcels(), {}, { ...options, send: () => 7 })).rejects.toMatchObject({ code: 'message-invalid' });
});

test('each call of a tool gets its own answer, and chunks are heard', async () => {
  const agent = agentFlow({
    agent({ tools, emit }) {
      emit('thinking');
      return Promise.all([200, 900].map((amount) => tools.refund(`${amount}`, { amount })));
    },
  });
  const chunks = [];
  const answer = ({ subject }) => (subject.item.amount < 500 ? { approved: true } : { approved: false, note: 'no' });
  const { outputs } = await run(agent, {}, { answer, onChunk: ({ chunk }) => chunks.push(chunk) });
  expect(outputs.agent).toMatchObject([{ status: 'passed' }, { status: 'declined', by: 'tester' }]);
  expect(chunks[0]).toBe('thinking');
});

test('unsigned answers come from each named person in turn, or their stand-in, and a signed one is judged', async () => {
  const approvers = { from: 'input.topic', within: ['@staff'] };
  const computed = draft({ approvers, quorum: 'all' });
  const yes = () => ({ approved: true });
  expect((await run(computed, { topic: 'ana' }, { answer: yes })).outputs.review.approvals).toMatchObject([
    { by: 'ana' },
  ]);
  await expect(run(computed, { topic: 'ana' }, { answer: () => ({ ...yes(), by: 'ana' }) })).rejects.toMatchObject({
    code: 'not-approver',
  });

  const both = draft({ approvers: ['ana', 'bo'], quorum: 'all', delegable: ['@legal'] });
  const delegate = { from: 'bo', to: 'lee' };
  const answer = ({ delegations }) => (delegations?.length ? yes() : { delegate });
  expect((await run(both, { topic: 'tea' }, { answer })).outputs.review.approvals).toMatchObject([
    { by: 'ana' },
    { by: 'lee' },
  ]);
  expect((await run(both, { topic: 'tea' }, { answer: () => ({ delegate }) })).status).toBe('paused');
});

test('the test on the testing page compiles and passes', async () => {
  const project = createProject();
  for (const page of ['docs/getting-started.md', 'docs/testing.md']) writeFilesIn(page, project);
  await project.remand('compile');
  project.link('tsx');
  const words = ['--import', 'tsx', '--test-reporter=tap', 'notes.test.ts'];
  expect(await launch(process.execPath, words, project.root).ended).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('# pass 1'),
  });
  expect(await typecheck(project, 'typescript', { types: ['node'] })).toMatchObject({ code: 0, stdout: '' });
});
