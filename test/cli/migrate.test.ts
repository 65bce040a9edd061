import { expect, test } from 'vitest';
import { createProject } from '../support/cli.js';

test('migrate prints what is weaker, goes on only if that is allowed, and show says who allowed it', async () => {
  const project = createProject('test/cli/fixtures/ship');
  await project.remand('run', 'ship', '--id', 'one');
  project.edit('ship.workflow.ts', 'irreversible: true', 'irreversible: false');
  const line = /weaker +deploy now has irreversible false, not true/;

  const dryRun = await project.remand('migrate', '--all', '--dry-run');
  expect(dryRun.stdout).toMatch(line);
  expect(dryRun.stdout).toMatch(/takes --allow-weaker.*Would migrate 0 of 1/s);
  expect(await project.remand('migrate', 'one')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(line),
    stderr: expect.stringContaining('--allow-weaker'),
  });
  expect((await project.remand('migrate', 'one', '--allow-weaker', '--as', 'sam')).stdout).toMatch(line);
  const { stdout } = await project.remand('show', 'one');
  expect(stdout).toContain('by sam (who allowed weaker controls)');
  expect(stdout).toMatch(line);
});
