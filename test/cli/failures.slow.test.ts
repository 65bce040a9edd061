import { expect, test } from 'vitest';
import { createProject, eventually } from '../support/cli.js';

/** `pay` logs its call, then runs `body`, in which `once` is true the first time. `notify` logs the receipt. */
function payProject(body, options = 'irreversible: true') {
  const project = createProject();
  project.write(
    'pay.workflow.ts',
    `import { step, workflow } from 'remand';
    import { z } from 'zod';
    export default workflow('pay', {
      steps: [step('pay', { output: z.object({ receipt: z.string() }), ${options} }), step('notify')],
    });`,
  );
  project.write(
    'pay.handlers.ts',
    `import { appendFileSync, existsSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { implement } from './pay.gen.js';
    const until = async (file) => { while (!existsSync(file)) await sleep(10); };
    export default implement({
      pay: async ({ runId, signal }) => {
        const once = !existsSync('calls.log');
        appendFileSync('calls.log', 'pay ' + runId + '\\n');
        ${body};
        return { receipt: 'R-' + runId };
      },
      notify: ({ outputs }) => appendFileSync('calls.log', 'notify ' + outputs.pay.receipt + '\\n'),
    });`,
  );
  return project;
}

const THROWS_ONCE = "if (once) throw new Error('fetch failed', { cause: new Error('connection reset') })";

test('a step in doubt shows its causes and both resolve commands, never retry, and --done passes it', async () => {
  const project = payProject(THROWS_ONCE);
  const failed = await project.remand('run', 'pay', '--id', 'r');
  for (const { stdout } of [failed, await project.remand('show', 'r')]) {
    expect(stdout).toMatch(
      /caused by: .*connection reset.*resolve r pay --done --output '<JSON>'\n.*resolve r pay --not-done\n/s,
    );
    expect(stdout).not.toContain('retry');
  }
  expect((await project.remand('runs')).stdout).toContain('pay is in doubt');
  expect((await project.json('retry', 'r')).value.error).toMatchObject({
    code: 'in-doubt',
    message: expect.stringContaining(
      "remand resolve r pay --done --output '<JSON>', or remand resolve r pay --not-done",
    ),
  });

  const resolve = (...words) => project.remand('resolve', 'r', 'pay', '--as', 'dana', ...words);
  for (const words of [[], ['--done', '--not-done'], ['--not-done', '--output', '{}']]) {
    expect((await resolve(...words)).code).toBe(2);
  }
  expect((await resolve('--done')).stderr).toContain(`add --output '{"receipt": <string>}'`);
  expect((await resolve('--done', '--output', '{"receipt":7615917337495251231}')).stderr).toContain('output.receipt');
  expect(await resolve('--done', '--output', '{"receipt":"R-9"}')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/dana says that pay took effect.*The run passed/s),
  });
  expect(project.lines('calls.log')).toEqual(['pay r', 'notify R-9']);
});

test('--not-done lets it run again, here or by --no-drive elsewhere, also while the project is broken', async () => {
  const project = payProject(THROWS_ONCE);
  await project.remand('run', 'pay', '--id', 'r');
  project.edit('pay.workflow.ts', 'export default', 'const = ;\nexport default');
  const done = await project.json('resolve', 'r', 'pay', '--done', '--output', '{"receipt":"x"}');
  expect(done.value.error.code).toBe('load-failed');
  expect(await project.json('resolve', 'r', 'pay', '--not-done', '--no-drive')).toMatchObject({
    code: 0,
    stderr: '',
    value: { status: 'running' },
  });
  project.edit('pay.workflow.ts', 'const = ;\n', '');
  expect((await project.remand('resume', 'r')).code).toBe(0);
  expect(project.lines('calls.log')).toEqual(['pay r', 'pay r', 'notify R-r']);
});

test('a value that does not fit is shown, cannot be called not done, and is parsed again by retry', async () => {
  const project = payProject('return { receipt: 41 }');
  const { stdout } = await project.remand('run', 'pay', '--id', 'r');
  expect(stdout).toMatch(/"receipt": 41.*resolve r pay --done --output.*mend the schema.*remand retry r/s);
  expect(stdout).not.toContain('--not-done');
  expect((await project.json('resolve', 'r', 'pay', '--not-done')).value.error.code).toBe('in-doubt');
  project.edit('pay.workflow.ts', 'z.string()', 'z.number()');
  expect((await project.remand('retry', 'r')).code).toBe(0);
  expect(project.lines('calls.log')).toEqual(['pay r', 'notify 41']);
});

test('a step in doubt in a cancelled run can be resolved by the printed command, and nothing more runs', async () => {
  const project = payProject(THROWS_ONCE);
  project.edit('pay.workflow.ts', 'output: z.object({ receipt: z.string() }),', '');
  await project.remand('run', 'pay', '--id', 'r');
  await project.remand('cancel', 'r');
  expect((await project.remand('show', 'r')).stdout).toMatch(/resolve r pay --done\n.*resolve r pay --not-done\n/s);
  expect((await project.json('resolve', 'r', 'pay', '--done')).value).toMatchObject({
    status: 'cancelled',
    failures: [],
  });
  expect(project.lines('calls.log')).toEqual(['pay r']);
});

test('cancel takes a failed run, which then cannot be retried', async () => {
  const project = payProject(THROWS_ONCE, 'retries: 0');
  expect((await project.remand('run', 'pay', '--id', 'r')).stdout).toContain('remand retry r');
  expect((await project.json('cancel', 'r')).value.status).toBe('cancelled');
  expect((await project.json('retry', 'r')).value.error.code).toBe('run-ended');
  expect(project.lines('calls.log')).toEqual(['pay r']);
});

test("a step that ran twice is a warning in the worker's log, show, runs and run", async () => {
  const project = payProject("if (once) await until('go')", "irreversible: true, timeout: '1s'");
  await project.remand('run', 'pay', '--id', 'r', '--no-drive');
  const { output } = project.start(['worker']);
  await eventually(() => expect(output.stdout).toContain('the run failed'));
  await project.remand('resolve', 'r', 'pay', '--not-done');
  await eventually(() => expect(project.lines('calls.log')).toContain('notify R-r'));
  project.write('go', '');
  await eventually(() => expect(output.stdout).toContain('pay ran twice'));
  expect((await project.remand('runs')).stdout).toContain('pay ran twice');
  for (const words of [
    ['show', 'r'],
    ['run', 'pay', '--id', 'r'],
  ]) {
    expect((await project.remand(...words)).stdout).toMatch(/Warning: .*pay.* ran twice/);
  }
});

test.each([
  ['a rejection', "void Promise.reject(new Error('stray'))"],
  ['a throw in a timer', "setTimeout(() => { throw new Error('stray'); })"],
])('%s that a handler leaves behind fails that step, and the worker goes on', async (_name, stray) => {
  const project = payProject(`if (runId === 'bad') ${stray}; await until('go')`, 'retries: 0');
  for (const id of ['bad', 'good']) await project.remand('run', 'pay', '--id', id, '--no-drive');
  const { child, output, ended } = project.start(['worker']);
  await eventually(() => expect(output.stdout).toMatch(/bad .*pay failed.*\n.*stray/));
  project.write('go', '');
  await eventually(() => expect(output.stdout).toMatch(/good .*the run passed/));
  child.kill('SIGTERM');
  expect((await ended).code).toBe(0);
  expect(project.lines('calls.log').sort()).toEqual(['notify R-good', 'pay bad', 'pay good']);
});

test("an error that is no handler's ends the worker with exit code 1, after its irreversible step", async () => {
  const project = payProject("await until('go')");
  const stray = "until('calls.log').then(() => { appendFileSync('thrown', ''); throw new Error('stray'); });";
  project.edit('pay.handlers.ts', 'export default', `${stray}\nexport default`);
  await project.remand('run', 'pay', '--id', 'r', '--no-drive');
  const { ended } = project.start(['worker']);
  await eventually(() => expect(project.has('thrown')).toBe(true));
  project.write('go', '');
  expect(await ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/error: .*nothing could catch it: stray\n$/),
  });
  expect((await project.json('show', 'r')).value.outputs.pay).toEqual({ receipt: 'R-r' });
});

test('a handler that aborts the process fails its run within five restarts, and the other run finishes', async () => {
  const project = payProject("await sleep(50); if (runId === 'bad') process.abort(); await sleep(100)", 'retries: 0');
  for (const id of ['bad', 'good']) await project.remand('run', 'pay', '--id', id, '--no-drive');
  let log = '';
  let deaths = 0;
  const isSettled = (text) => /bad .*the run failed/.test(text) && /good .*the run passed/.test(text);
  while (!isSettled(log) && deaths <= 5) {
    const { child, output, ended } = project.start(['worker']);
    await eventually(() => expect(child.signalCode !== null || isSettled(log + output.stdout)).toBe(true));
    if (child.signalCode !== null) deaths++;
    child.kill('SIGTERM');
    log += (await ended).stdout;
  }
  expect(deaths).toBeLessThanOrEqual(5);
  expect((await project.json('runs')).value).toMatchObject([
    { id: 'good', status: 'passed' },
    { id: 'bad', status: 'failed', failures: [{ label: 'pay' }] },
  ]);
});
