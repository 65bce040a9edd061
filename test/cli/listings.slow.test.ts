import { rmSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { createProject, requestIn } from '../support/cli.js';

async function withRuns(...ids: string[]) {
  const project = createProject('test/cli/fixtures/ship');
  const requests: string[] = [];
  for (const id of ids) requests.push(requestIn((await project.remand('run', 'ship', '--id', id)).stdout));
  return { project, requests };
}

test('listings are paged and filtered, and a damaged run does not hide the others', async () => {
  const { project, requests } = await withRuns('one', 'two', 'three');
  expect(await project.json('runs', '--limit', '2')).toMatchObject({
    value: [{ id: 'three' }, { id: 'two' }],
    stderr: 'note: more remain: add --after two\n',
  });
  expect(await project.json('runs', '--limit', '1', '--after', 'two')).toMatchObject({
    value: [{ id: 'one' }],
    stderr: '',
  });
  expect((await project.json('pending', '--after', `${requests[1]}`)).value).toMatchObject([{ id: requests[2] }]);

  expect(await project.json('cancel', 'two', '--note', 'not needed')).toMatchObject({
    code: 0,
    value: { requests: [] },
  });
  expect((await project.json('runs', '--status', 'cancelled')).value).toMatchObject([{ id: 'two' }]);

  const database = new DatabaseSync(project.path('.remand/runs.db'));
  database.exec(`UPDATE events SET body = '{' WHERE run = (SELECT key FROM runs WHERE id = 'one')`);
  database.close();
  expect((await project.remand('runs')).stdout).toMatch(
    /three +ship +paused.*\ntwo +ship +cancelled.*\none +ship +damaged/,
  );
  expect(await project.json('pending')).toMatchObject({
    value: [{ runId: 'three' }],
    stderr: expect.stringMatching(/^warning: .*run one.*\n$/),
  });
});

test('a changed workflow shows in every listing, still takes answers, and goes on after migrate', async () => {
  const { project, requests } = await withRuns('one', 'two');
  project.write('deploy.throws', '');
  await project.remand('approve', `${requests[1]}`);
  rmSync(project.path('deploy.throws'));
  const manifest = project.read('ship.manifest.json');
  project.edit('ship.workflow.ts', "step('deploy'", "step('sign'), step('deploy'");
  project.edit('ship.handlers.ts', 'deploy: called', 'sign: called, deploy: called');
  for (const words of [['runs'], ['pending'], ['show', 'one']]) {
    expect((await project.remand(...words)).stdout).toContain('needs migration');
  }
  expect((await project.remand('migrate', 'one', '--dry-run')).stdout).toMatch(
    /would be migrated.*keep +analyse.*add +sign/s,
  );
  expect(project.read('ship.manifest.json')).toBe(manifest);

  expect(await project.remand('approve', `${requests[0]}`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('remand migrate one'),
    stderr: expect.stringMatching(/answer is recorded, but the run could not go on/),
  });
  expect(await project.json('resume', 'one')).toMatchObject({
    code: 1,
    value: { error: { code: 'migration-needed' } },
  });
  const moved = { needsMigration: false, migration: { added: ['sign'] } };
  expect(await project.json('migrate', '--all')).toMatchObject({
    code: 1,
    value: [
      { id: 'one', ...moved },
      { id: 'two', needsMigration: true, error: { code: 'migration-refused' } },
    ],
  });
  expect((await project.remand('resume', 'one')).code).toBe(0);
  expect(project.lines('calls.log').slice(5)).toEqual(['sign', 'deploy']);
});

test('a stored value that no longer fits is marked in every listing, and migrate --all finds its run', async () => {
  const project = createProject('test/cli/fixtures/ship');
  for (const text of ['ok', 'redo', 'stuck']) {
    await project.remand('run', 'ship', '--id', text, '--input', JSON.stringify({ text }));
  }
  project.edit('ship.workflow.ts', "z.string().default('rows')", 'z.string().max(4)');
  project.edit('ship.workflow.ts', 'output: z.string()', 'output: z.string().max(2)');
  expect((await project.remand('runs')).stdout).toMatch(
    /stuck.*incompatible.*\nredo.*incompatible.*\nok(?!.*incompatible)/,
  );
  expect((await project.remand('pending')).stdout.match(/incompatible/g)).toHaveLength(2);
  expect((await project.remand('show', 'redo')).stdout).toMatch(/cannot go on.*analyse.*migrate/s);
  expect(await project.json('migrate', '--all')).toMatchObject({
    code: 1,
    value: [
      { id: 'stuck', error: { code: 'migration-refused' } },
      { id: 'redo', migration: { voided: [{ label: 'analyse' }, { label: 'implement' }, { label: 'approve' }] } },
    ],
  });
});
