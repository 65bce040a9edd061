import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, step, workflow } from '../../compiler/dsl/index.js';
import { run } from '../../runtime/testing.js';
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
