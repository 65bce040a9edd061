import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject, requestIn } from '../support/cli.js';

async function booking(input = {}) {
  const project = createProject('test/cli/fixtures/booking');
  const started = await project.remand(
    'run',
    'booking',
    '--id',
    'B',
    '--input',
    JSON.stringify({ ref: "o'k", ...input }),
  );
  return { project, started };
}

test('a message is sent as the pause advises, each slip is named, and a decline exits with 4', async () => {
  const { project, started } = await booking();
  expect(started).toMatchObject({
    code: 3,
    stdout: expect.stringContaining(`remand send B paid --key 'o'"'"'k' --value '{"amount": <number>}'`),
  });
  const send = (...words: string[]) => project.remand('send', 'B', 'paid', ...words);
  const value = ['--value', '{"amount":5}'];
  expect(await send(...value)).toMatchObject({ code: 1, stderr: expect.stringContaining('(add --key KEY)') });
  expect(await send('--key', "o'k")).toMatchObject({ code: 1, stderr: expect.stringContaining('(add --value') });
  expect((await send(...value, '--key', 'ok')).stderr).toContain(
    `nothing has used it yet: paid waits for "o'k", not "ok"`,
  );
  const sent = await send(...value, '--key', "o'k", '--id', 'm1');
  expect(sent).toMatchObject({ code: 0, stderr: '' });

  await project.remand('refuse', requestIn(sent.stdout), '--note', 'full', '--as', 'ana', '--no-resume');
  expect((await project.remand('runs')).stdout).toContain('ending as declined · to undo: hold');
  expect(await project.remand('resume', 'B')).toMatchObject({
    code: 4,
    stdout: expect.stringMatching(/hold is undone.*was declined at host by ana:\n {2}│ full/s),
  });
  expect((await project.remand('runs', '--status', 'declined')).stdout).toContain('declined at host by ana');
  expect(await send(...value, '--key', "o'k", '--id', 'm1')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('already been recorded'),
  });
});

test('a run says until when it waits, and cancel undoes it', async () => {
  const { project, started } = await booking({ from: '2999-06-15' });
  expect(started.stdout).toMatch(/opening waits until 2999-06-1.*remand resume B/s);
  expect((await project.remand('pending')).stdout).toMatch(/B +booking +waits at opening, due in/);
  expect((await project.json('cancel', 'B')).value).toMatchObject({ status: 'cancelled', ended: true });
  expect(project.lines('calls')).toEqual(['undo', 'cancelled']);
});

test('an undo that fails can be retried or abandoned, even if the project no longer compiles', async () => {
  const { project } = await booking();
  project.write('broken', '');
  expect((await project.remand('cancel', 'B')).stdout).toMatch(
    /failed while ending as cancelled.*hold could not be undone.*calendar is down.*remand retry B.*remand cancel B --abandon/s,
  );
  rmSync(project.path('booking.workflow.ts'));
  expect(await project.remand('cancel', 'B', '--abandon')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Not undone: hold\n.*Skipped: tell/),
  });
  expect(project.lines('calls')).toEqual([]);
});

test('a failure that a retry would repeat is told how to get out, and a failed run says that it blocks others', async () => {
  const project = createProject('test/cli/fixtures/booking');
  project.edit('booking.workflow.ts', '  steps: [', "  exclusive: 'input.ref',\n  steps: [");
  const start = (id: string) => project.remand('run', 'booking', '--id', id, '--input', '{"ref":"r","from":"Monday"}');
  const { stdout } = await start('A');
  expect(stdout).toMatch(/start another:\n {2}remand cancel A\n.*migrate the run. Then:\n {2}remand retry A\n/);
  expect(stdout).toContain('later runs with the same input.ref wait behind it.');
  expect((await start('B')).stdout).toMatch(/behind A.*remand show A.*remand resume B/s);

  project.edit('booking.workflow.ts', "until: 'input.from'", "message: z.string(), timeout: '1ms'");
  expect(await project.remand('migrate', 'A', '--allow-weaker')).toMatchObject({ code: 0 });
  await project.remand('retry', 'A');
  expect((await project.remand('resume', 'A')).stdout).toMatch(
    /opening timed out.*To wait again.*remand retry A.*To give way:\n {2}remand cancel A/s,
  );
});
