import { expect, test } from 'vitest';
import { createProject, requestIn } from '../support/cli.js';

async function pausedTeam() {
  const project = createProject('test/cli/fixtures/team');
  const { stdout } = await project.remand('run', 'team', '--id', 'r');
  return { project, question: requestIn(stdout), stdout };
}

test('groups, forms, targets, short ids and --for, with nothing asked when there is no terminal', async () => {
  const { project, question, stdout } = await pausedTeam();
  const fault = async (...words: string[]) => {
    const { code, value } = await project.json(...words);
    return [code, value.error?.code, value.error?.message];
  };
  expect(stdout).toContain(`remand reply ${question} --value '<integer>'`);
  expect(await fault('approve', question)).toEqual([1, 'answer-invalid', expect.stringContaining('remand reply')]);
  const replied = await project.remand('reply', question.slice(0, 5), '--value', '3');
  expect(replied.stdout).toContain(`--form '{"code": <string>, "limit": <number>}' --as NAME`);
  const request = requestIn(replied.stdout);

  expect((await project.json('pending', '--for', 'lee')).value).toEqual([]);
  expect((await project.json('pending', '--for', 'lee', '--group', 'finance')).value).toMatchObject([{ id: request }]);
  const form = ['--form', '{"code":"CC-1","limit":10}'];
  expect(await fault('approve', request, '--as', 'lee', ...form)).toEqual([1, 'not-approver', expect.any(String)]);
  expect(await fault('refuse', request, '--as', 'dana')).toEqual([
    1,
    'answer-invalid',
    expect.stringContaining("add --note 'what to fix'"),
  ]);
  expect(await fault('approve', request, '--as', 'dana', '--form', '{"code":"1","limit":10}')).toEqual([
    1,
    'answer-invalid',
    expect.stringContaining('form.code: must start with CC-'),
  ]);

  const no = [
    'refuse',
    request,
    '--as',
    'lee',
    '--group',
    'staff',
    '--group',
    'finance',
    '--note',
    'again',
    '--target',
    'plan',
  ];
  expect((await project.json(...no)).value.outputs).toEqual({ plan: 'plan 2' });
  expect(await project.json(...no)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('already been recorded'),
  });
  expect(await project.json('approve', request, '--as', 'dana', ...form)).toMatchObject({
    code: 1,
    value: {
      error: {
        code: 'request-closed',
        request: { answers: [{ by: 'lee', approved: false, groups: ['finance'], via: 'cli' }] },
      },
    },
  });
  expect((await project.remand('show', 'r')).stdout).toMatch(/lee is turned away at \w+: not one of its approvers/);
});

test('at a terminal, a missing value, note, target and form are asked for', async () => {
  const { project, question } = await pausedTeam();
  const reply = project.atTerminal('reply', question);
  await reply.answer('value (integer): ', '0\r');
  await reply.answer('value (integer): ', '2\r');
  const replied = await reply.ended;
  expect(replied.raw).toContain('\u001b[32m');

  const abandoned = project.atTerminal('refuse', requestIn(replied.text), '--as', 'dana');
  await abandoned.answer('What should be fixed: ', '\u0003');
  expect(await abandoned.ended).toMatchObject({ code: 1, text: expect.stringContaining('nothing was recorded') });

  const refusal = project.atTerminal('refuse', requestIn(replied.text), '--as', 'dana');
  await refusal.answer('What should be fixed: ', '\r');
  await refusal.answer('What should be fixed: ', 'think again\r');
  await refusal.answer('Send it back to 1) build  2) plan [1]: ', '2\r');
  const refused = await refusal.ended;
  expect(refused.text).toMatch(/Sign this off\?.*think again.*back to plan/s);

  const { stdout } = await project.remand('reply', requestIn(refused.text), '--value', '5');
  const approval = project.atTerminal('approve', requestIn(stdout), '--as', 'dana');
  await approval.answer('code (string): ', '12\r');
  await approval.answer('limit (number): ', '25\r');
  await approval.answer('urgent (y/n, default false): ', 'y\r');
  await approval.answer('code (string): ', 'CC-12\r');
  expect(await approval.ended).toMatchObject({ code: 0, text: expect.stringContaining('must start with CC-') });
  expect((await project.json('show', 'r')).value.outputs.sign.form).toEqual({ code: 'CC-12', limit: 25, urgent: true });
});

test('an answer is recorded, and can be read, though the project no longer compiles', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const request = requestIn((await project.remand('run', 'ship', '--id', 'r')).stdout);
  project.edit('ship.workflow.ts', 'export default', 'const = ;\nexport default');
  expect((await project.remand('pending')).stdout).toContain(request);
  expect(await project.json('approve', request)).toMatchObject({
    code: 0,
    value: { status: 'running' },
    stderr: expect.stringMatching(/answer is recorded, but the run could not go on: .*compile/),
  });
  expect(await project.json('resume', 'r')).toMatchObject({
    code: 1,
    value: { error: { diagnostics: [{ code: 'load-failed' }] } },
  });
  project.edit('ship.workflow.ts', 'const = ;\n', '');
  expect((await project.remand('resume', 'r')).code).toBe(0);
});

test('while the declaration cannot be loaded, a value and a form wait, and a no is taken', async () => {
  const { project, question } = await pausedTeam();
  const whileBroken = async (...words: string[]) => {
    project.edit('team.workflow.ts', 'export default', 'const = ;\nexport default');
    const result = await project.json(...words);
    project.edit('team.workflow.ts', 'const = ;\n', '');
    return result;
  };
  const message = expect.stringMatching(/stays open.*team.workflow.ts could not be loaded/);
  const refused = { code: 1, value: { error: { code: 'load-failed', message } } };
  expect(await whileBroken('reply', question, '--value', '1')).toMatchObject(refused);
  const request = requestIn((await project.remand('reply', question, '--value', '1')).stdout);
  expect((await whileBroken('reply', question, '--value', '1')).value.error).toMatchObject({
    code: 'request-closed',
    message: expect.stringContaining('is already answered by'),
  });
  expect(await whileBroken('approve', request, '--as', 'dana', '--form', '{"code":"x","limit":10}')).toMatchObject(
    refused,
  );
  expect((await whileBroken('refuse', request, '--as', 'dana', '--note', 'again')).code).toBe(0);
});

test("the author's refinements check a form though the declaration has compile errors", async () => {
  const { project, question } = await pausedTeam();
  const request = requestIn((await project.remand('reply', question, '--value', '1')).stdout);
  project.edit('team.workflow.ts', "step('plan',", "undefined, step('plann',");
  const approve = (form: string) => project.json('approve', request, '--as', 'dana', '--form', form);
  expect(await approve('{"code":"x","limit":10}')).toMatchObject({
    code: 1,
    value: { error: { issues: [{ path: 'form.code', message: 'must start with CC-' }] } },
  });
  expect((await approve('{"code":"CC-1","limit":10}')).code).toBe(0);
  project.edit('team.workflow.ts', "undefined, step('plann',", "step('plan',");
  expect(await project.json('resume', 'r')).toMatchObject({ code: 0, value: { status: 'passed' } });
});

test("users' text cannot drive the terminal, or pass for a line of ours", async () => {
  const project = createProject('test/cli/fixtures/ship');
  const text = `\u001b[2J\u009b1m\rforged\u202e\nforged\u2028forged${' '.repeat(150)}forged`;
  const name = 'da\u202ena';
  const first = await project.remand('run', 'ship', '--input', JSON.stringify({ text }), '--id', name, '--as', name);
  const second = await project.remand('refuse', requestIn(first.stdout), '--note', text, '--as', name);
  const others = await Promise.all(
    [['show', name], ['show', name, '--json'], ['runs'], ['pending'], ['show', text], [text]].map((words) =>
      project.remand(...words),
    ),
  );
  for (const { stdout, stderr } of [first, second, ...others]) {
    expect(stdout + stderr).toMatch(/\\u202e/);
    expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\u202e\u2028]|^\s*forged/mu);
  }
  const wrapped = (await project.atTerminal('show', name).ended).text.split('\n').filter((line) => /forged/.test(line));
  expect(wrapped.length).toBeGreaterThan(0);
  expect(wrapped.filter((line) => line.length > 100 || !/^ +│/.test(line))).toEqual([]);
});

test('a no that comes second is told who won, and its note is shown on the next request', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const request = requestIn((await project.remand('run', 'ship', '--id', 'r')).stdout);
  await project.remand('refuse', request, '--as', 'dana', '--note', 'first', '--no-resume');
  expect(await project.remand('refuse', request, '--as', 'lee', '--note', 'second')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('dana'),
  });
  expect((await project.remand('resume', 'r')).stdout).toMatch(/lee at approve said no:\n +│ second/);
  expect((await project.remand('show', 'r')).stdout).toContain('a late no by lee');
});

test('the resume after a no, a resolution and a migration fill in new defaults from the real schemas', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const request = requestIn((await project.remand('run', 'ship', '--id', 'answered')).stdout);
  await project.remand('run', 'ship', '--id', 'migrated');
  project.write('deploy.throws', '');
  await project.remand('approve', requestIn((await project.remand('run', 'ship', '--id', 'resolved')).stdout));
  project.edit('ship.workflow.ts', "z.string().default('rows')", "z.string(), lane: z.string().default(() => 'slow')");
  await project.remand('runs');
  const inputs = [
    await project.json('refuse', request, '--note', 'again'),
    await project.json('resolve', 'resolved', 'deploy', '--done', '--no-drive'),
    await project.json('migrate', 'migrated'),
  ].map(({ value }) => value.input);
  expect(inputs).toEqual(Array(3).fill({ text: 'rows', lane: 'slow' }));
});
