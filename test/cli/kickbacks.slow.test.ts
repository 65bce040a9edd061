import { describe, expect, test } from 'vitest';
import { createProject, launch, MAIN, requestIn } from '../support/cli.js';

describe.each(['gate', 'workflow'])('with the budget on the %s, and each command in a new process', (owner) => {
  async function refuseOnce() {
    const project = createProject('test/cli/fixtures/ship');
    if (owner === 'workflow') {
      project.edit('ship.workflow.ts', ', maxKickbacks: 1', '');
      project.edit('ship.workflow.ts', 'steps: [', 'maxKickbacks: 1, steps: [');
    }
    const started = await project.json('run', 'ship');
    expect(started).toMatchObject({ code: 3, value: { status: 'paused' } });
    const refused = await project.json('refuse', started.value.requests[0].id, '--note', 'first');
    expect(refused).toMatchObject({ code: 0, value: { status: 'paused', requests: [{ round: 2 }] } });
    return { project, request: refused.value.requests[0].id };
  }

  test('no, then yes, passes and redoes only the target', async () => {
    const { project, request } = await refuseOnce();
    const { code, value } = await project.json('approve', request);
    expect([code, value.status, value.outputs.implement]).toEqual([0, 'passed', 'first\nrows\nend']);
    expect(project.lines('calls.log')).toEqual(['analyse', 'implement', 'implement', 'deploy']);
  });

  test('no, then no, fails with the second note', async () => {
    const { project, request } = await refuseOnce();
    const { code, value } = await project.json('refuse', request, '--note', 'second');
    expect([code, value.status]).toEqual([0, 'failed']);
    expect(value.failures).toEqual([{ code: 'budget-exhausted', label: 'approve', message: 'second' }]);
    expect(project.lines('calls.log')).not.toContain('deploy');
  });
});

test("a final gate's no fails the run with its note", async () => {
  const project = createProject('test/cli/fixtures/ship');
  project.edit('ship.workflow.ts', "target: 'implement', maxKickbacks: 1", 'final: true');
  const { stdout } = await project.remand('run', 'ship', '--id', 'r');
  expect(stdout).toMatch(/A no +ends the run/);
  expect((await project.remand('refuse', requestIn(stdout), '--note', 'never')).stdout).toContain('│ never');
  const { code, value } = await project.json('resume', 'r');
  expect([code, value.failures]).toEqual([1, [{ code: 'refused', label: 'approve', message: 'never' }]]);
});

test('a pause prints commands that a shell can run, and the next round shows the note and a diff', async () => {
  const project = createProject('test/cli/fixtures/ship');
  const db = "it's a $HOME/runs.db";
  const first = await project.remand('run', 'ship', '--id', 'r', '--db', db, '--as', 'sam');
  expect(first.stdout).toMatch(/✓ analyse.*✓ implement.*Ship this change\?.*│ +rows.*1 kickback left/s);

  const paste = (output: string, name: string) => {
    const line = output.split('\n').find((text) => text.startsWith(`  remand ${name} `));
    return launch('sh', ['-c', `remand() { "$NODE" "$MAIN" "$@" --as dana; }\n${line}`], project.root, {
      NODE: process.execPath,
      MAIN,
    }).ended;
  };
  const second = await paste(first.stdout, 'refuse');
  expect(second.stdout).toMatch(/In round 1, dana at approve said no:\n +│ what to fix/);
  expect(second.stdout).toMatch(/│ \+ +what to fix\n +│ +rows/);
  expect(second.stdout).toContain('ends the run, as no kickbacks are left');
  expect(await paste(second.stdout, 'approve')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('The run passed'),
  });
  expect(project.has('.remand')).toBe(false);

  const timeline = (await project.remand('show', 'r', '--db', db)).stdout;
  expect(timeline).toMatch(
    /started by sam.*dana says no.*what to fix.*back to implement.*implement \(round 2\).*dana says yes.*0 of 1 kickback left/s,
  );
  const { value } = await project.json('show', 'r', '--db', db);
  expect([value.status, value.events[0].type, value.events.at(-1).type]).toEqual([
    'passed',
    'run-started',
    'run-passed',
  ]);
});
