import { expect, test } from 'vitest';
import { createProject, requestIn } from '../support/cli.js';

const ID = '7615917337495251231';

function banProject() {
  const project = createProject();
  project.write(
    'ban.workflow.ts',
    `import { approval, workflow } from 'remand';
    import { z } from 'zod';
    const form = z.object({
      userId: z.number(),
      reason: z.string(),
      others: z.array(z.number()).default([1]),
      ticket: z.string().default(() => crypto.randomUUID()),
      until: z.string().nullable(),
    });
    export default workflow('ban', {
      input: z.object({ users: z.array(z.number()).default([]) }),
      steps: [approval('ok', { question: 'Ban this user?', form, final: true })],
    });`,
  );
  return project;
}

test('an integer that would be rounded is refused in an option and in a file, by its field', async () => {
  const project = banProject();
  const refusal = (path) => ({
    code: 2,
    value: { error: { message: expect.stringContaining(`${path}: ${ID} would be rounded`), issues: [{ path }] } },
  });
  project.write('in.json', `{"users":[1,${ID}]}`);
  expect(await project.json('run', 'ban', '--input', '@in.json')).toMatchObject(refusal('input.users.1'));
  const request = requestIn((await project.remand('run', 'ban')).stdout);
  expect(await project.json('approve', request, '--form', `{"userId":${ID}}`)).toMatchObject(refusal('form.userId'));
  expect(await project.json('reply', request, '--value', ID)).toMatchObject(refusal('value'));
  expect((await project.json('runs')).value).toMatchObject([{ status: 'paused' }]);
});

test('prompts store what they showed: no rounding, the default named, spaces, and every line of a paste', async () => {
  const project = banProject();
  const approval = project.atTerminal('approve', requestIn((await project.remand('run', 'ban', '--id', 'r')).stdout));
  await approval.answer('userId (number): ', `${ID}\r`);
  await approval.answer('userId (number): ', ' 42\r');
  await approval.answer('reason (string): ', '  spam\rand more\rthird');
  await approval.answer('third', '\r');
  await approval.answer('others (array, default [1]): ', `[${ID}]\r`);
  await approval.answer('others (array, default [1]): ', '\r');
  await approval.answer('ticket (string, computed if left blank): ', '\r');
  await approval.answer('until (string or null): ', 'null\r');
  const { code, text } = await approval.ended;
  expect([code, text]).toEqual([0, expect.stringMatching(/userId: \d+ would be rounded.*others.0: \d+ would be/s)]);
  expect((await project.json('show', 'r')).value.outputs.ok.form).toEqual({
    userId: 42,
    reason: '  spam\nand more\nthird',
    others: [1],
    ticket: expect.stringMatching(/^[\w-]{36}$/),
    until: null,
  });
});
