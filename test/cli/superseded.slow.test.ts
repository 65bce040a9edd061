import { expect, test } from 'vitest';
import { createProject, requestIn } from '../support/cli.js';

/** A run that waits at `ok`. Once it has been sent back, `draft` asks a question of its own. */
async function paused() {
  const project = createProject();
  project.write(
    'post.workflow.ts',
    `import { approval, step, workflow } from 'remand';
    import { z } from 'zod';
    export default workflow('post', {
      steps: [
        step('draft', { output: z.object({ text: z.string() }),
          suspend: { question: 'How?', approvers: 'anyone', detail: z.object({ notes: z.int() }), value: z.string() } }),
        approval('ok', { question: 'Go?', target: 'draft', maxKickbacks: 2, approvers: ['dana'] }),
      ],
    });`,
  );
  project.write(
    'post.handlers.ts',
    `import { implement } from './post.gen.js';
    export default implement({
      draft: ({ findings, suspend }) => (findings.length > 0 ? suspend({ notes: findings.length }) : { text: 'x' }),
    });`,
  );
  const { stdout } = await project.remand('run', 'post', '--id', 'r');
  expect(stdout).toContain(`remand approve ${requestIn(stdout)} --as NAME`);
  return { project, id: requestIn(stdout) };
}

const addDefault = (project) => project.edit('post.workflow.ts', 'text:', "tag: z.string().default('new'), text:");

test('a yes to a subject that has gained a default is turned down, and the question is asked again', async () => {
  const { project, id } = await paused();
  addDefault(project);
  const { code, stdout, stderr } = await project.remand('approve', id, '--as', 'dana');
  expect([code, stderr]).toEqual([1, expect.stringContaining('was superseded')]);
  const [next] = (await project.json('pending')).value;
  expect(stdout).toContain(`remand approve ${next.id}`);
});

test('with --no-resume it prints the command that asks again', async () => {
  const { project, id } = await paused();
  addDefault(project);
  const { code, stdout } = await project.remand('approve', id, '--as', 'dana', '--no-resume');
  expect([code, stdout]).toEqual([1, expect.stringContaining('remand resume r')]);
});

test('a late no has its suspended target ask again, and is listed below the no that decided', async () => {
  const { project, id } = await paused();
  await project.remand('refuse', id, '--as', 'dana', '--note', 'deciding');
  const { code, value } = await project.json('refuse', id, '--as', 'dana', '--note', 'late');
  expect([code, value.error]).toMatchObject([
    1,
    { code: 'request-closed', run: { status: 'paused', requests: [{ subject: { notes: 2 } }] } },
  ]);
  expect((await project.remand('show', value.error.run.requests[0].id)).stdout).toMatch(/│ deciding.*│ late/s);
});

test('a yes on a run whose stored value no longer fits says why it is stopped, once', async () => {
  const { project, id } = await paused();
  project.edit('post.workflow.ts', 'text: z.string()', "text: z.literal('other')");
  const { code, stdout, stderr } = await project.remand('approve', id, '--as', 'dana');
  expect([code, (stdout + stderr).match(/"other"/g)]).toEqual([0, ['"other"']]);
  expect((await project.remand('runs')).stdout).toContain('stopped');
});
