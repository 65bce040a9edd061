import { expect, test } from 'vitest';
import { createProject, launch, typecheck } from '../support/cli.js';
import { commandsIn, follow, writeFilesIn } from '../support/pages.js';

test('docs/getting-started.md works as written', async () => {
  const project = createProject();
  writeFilesIn('docs/getting-started.md', project);
  await follow(project, commandsIn('docs/getting-started.md'));
  expect(project.read('NOTES.txt')).toBe('Version 1.2.0\n- Exports are twice as fast');
  project.link('tsx');
  const script = await launch(process.execPath, ['--import', 'tsx', 'release-notes.ts'], project.root).ended;
  expect(script).toMatchObject({ code: 0, stdout: 'passed\n' });
  expect(await typecheck(project, 'typescript', { types: ['node'] })).toMatchObject({ code: 0, stdout: '' });
});

test('docs/approvals.md works as written', async () => {
  const project = createProject();
  writeFilesIn('docs/approvals.md', project);
  const printed = await follow(project, commandsIn('docs/approvals.md'));
  expect(printed.at(-1)).toMatch(/payout.csv from CC-204 \[ 'ana', 'chloe' \].*passed/s);
  expect(await typecheck(project, 'typescript', { types: ['node'] })).toMatchObject({ code: 0, stdout: '' });
});
