import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject, eventually, launch, MAIN, requestIn } from '../support/cli.js';

test('--json is one whole document, though a handler logs, leaves a timer and returns a lot', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const noisy = "console.log('chatter'); setInterval(() => {}, 1000); return 'x'.repeat(2_000_000)";
  project.edit('ship.handlers.ts', 'return context.input.text', noisy);
  const { code, stderr, value } = await project.json('run', 'ship');
  expect([code, stderr, value.outputs.analyse.length]).toEqual([3, 'chatter\n', 2_000_000]);
});

test('--json stays one document when a handler writes to the descriptor, or has a child that does', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const noisy = `(await import('node:fs')).writeSync(1, 'logger\\n');
    (await import('node:child_process')).execSync('echo child', { stdio: 'inherit' });
    return context.input.text`;
  project.edit('ship.handlers.ts', 'return context.input.text', noisy);
  expect(await project.json('run', 'ship')).toMatchObject({
    code: 3,
    stderr: 'logger\nchild\n',
    value: { status: 'paused' },
  });
});

test('with --json, one Ctrl-C sees an irreversible step out, and a kill leaves no process behind', async () => {
  const project = createProject('test/cli/fixtures/ship');
  project.write('deploy.waits', '');
  const approval = project.atTerminal(
    'approve',
    requestIn((await project.remand('run', 'ship', '--id', 'r')).stdout),
    '--json',
  );
  await eventually(() => expect(project.lines('calls.log')).toContain('deploy'));
  await approval.answer('', '\u0003');
  await approval.answer('stopping', '');
  rmSync(project.path('deploy.waits'));
  expect((await approval.ended).code).toBe(0);
  expect((await project.json('resume', 'r')).value.status).toBe('passed');

  project.write('analyse.waits', '');
  const { child, ended } = project.start(['run', 'ship', '--json']);
  await eventually(() => expect(project.lines('calls.log').at(-1)).toBe('analyse'));
  child.kill('SIGKILL');
  // This waits for stderr to close, which a surviving process would hold open.
  expect(await ended).toMatchObject({ code: null, stdout: '' });
});

test('a handler that ends the process does not make the run look as if it passed', async () => {
  const project = createProject('test/cli/fixtures/ship');
  project.edit('ship.handlers.ts', 'return context.input.text', 'process.exit(0)');
  expect(await project.json('run', 'ship')).toMatchObject({ code: 1, value: { error: { code: 'interrupted' } } });
});

test('a reader that closes the pipe does not stop the run', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const { child, ended } = project.start(['run', 'ship']);
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 3, stderr: '' });
});

test('progress shows while a step runs, and SIGINT leaves the run to be resumed', async () => {
  const project = createProject('test/cli/fixtures/ship');
  project.write('implement.waits', '');
  const { child, output, ended } = project.start(['run', 'ship', '--id', 'r']);
  await eventually(() => expect(output.stdout).toMatch(/✓ analyse.*… implement/s));
  await eventually(() => expect(project.lines('calls.log')).toContain('implement'));
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining('remand resume r') });
  rmSync(project.path('implement.waits'));
  expect((await project.remand('resume', 'r')).code).toBe(3);
  expect(project.lines('calls.log')).toEqual(['analyse', 'implement', 'implement']);
});

test('a worker drives what others leave to it, and on SIGTERM sees an irreversible step out', async () => {
  const project = createProject('test/cli/fixtures/ship');
  project.write('deploy.waits', '');
  expect(await project.json('run', 'ship', '--id', 'r', '--no-drive')).toMatchObject({
    code: 3,
    value: { status: 'running' },
  });
  const { child, output, ended } = project.start(['worker']);
  await eventually(() => expect(output.stdout).toContain('asks for approval'));
  const [request] = (await project.json('pending')).value;
  expect((await project.json('approve', request.id, '--no-resume')).code).toBe(0);
  await eventually(() => expect(project.lines('calls.log')).toContain('deploy'));
  child.kill('SIGTERM');
  await eventually(() => expect(output.stderr).toContain('stopping'));
  rmSync(project.path('deploy.waits'));
  expect((await ended).code).toBe(0);
  expect(await project.json('resume', 'r')).toMatchObject({ code: 0, value: { status: 'passed' } });
  expect(project.lines('calls.log')).toEqual(['analyse', 'implement', 'deploy']);
});

test('--help loads no heavy module, and check never loads SQLite', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const loaded = async (word: string) =>
    (await launch(process.execPath, [MAIN, word], project.root, { NODE_DEBUG: 'esm' }).ended).stderr;
  const [help, check] = await Promise.all([loaded('--help'), loaded('check')]);
  expect(help).toContain('node_modules/commander/');
  expect(help).not.toMatch(/node_modules\/(zod|tsx|ts-morph|yaml|hono|@photostructure)\//);
  expect(check).toContain('node_modules/zod/');
  expect(check).not.toContain('@photostructure');
});

test('check ends although a declaration leaves a timer running', async () => {
  const project = createProject('test/cli/fixtures/ship');
  project.write('ship.workflow.ts', `${project.read('ship.workflow.ts')}setInterval(() => {}, 1000);\n`);
  expect(await project.remand('check')).toMatchObject({ code: 0, stdout: expect.stringContaining('✓ ship') });
});
