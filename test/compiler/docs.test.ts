import { expect, test } from 'vitest';
import {
  approvalOptionsSchema,
  checkOptionsSchema,
  configOptionsSchema,
  eachOptionsSchema,
  humanRuleOptionsSchema,
  stepOptionsSchema,
  toolOptionsSchema,
  waitOptionsSchema,
  workflowOptionsSchema,
} from '../../schemas/declaration/options.js';
import { createProject, launch, typecheck } from '../support/cli.js';
import { read, writeFilesIn } from '../support/pages.js';

test.each([
  ['workflow', workflowOptionsSchema, ['language']],
  ['step', stepOptionsSchema, ['language']],
  ['check', checkOptionsSchema, ['language', 'approvals']],
  ['approval', approvalOptionsSchema, ['language', 'approvals']],
  ['wait', waitOptionsSchema, ['language', 'waits']],
  ['each', eachOptionsSchema, ['language', 'lists']],
  ['tool', toolOptionsSchema, ['agents']],
  ['defineConfig', configOptionsSchema, ['language']],
  ['a rule', humanRuleOptionsSchema, ['rules']],
])('a table of the manual lists every option of %s', (_, { shape }, pages) => {
  const firstCells = pages.flatMap((page) => read(`docs/${page}.md`).match(/^\| [^|]*/gm)).join('');
  expect(Object.keys(shape).filter((option) => !firstCells.includes(`\`${option}\``))).toEqual([]);
});

test('the code on the pages of the language and of CI compiles, type-checks, runs and prints what they show', async () => {
  const project = createProject();
  for (const page of ['docs/language.md', 'docs/ci.md']) writeFilesIn(page, project);
  project.link('tsx');
  const built = await launch(process.execPath, ['--import', 'tsx', 'build.mts'], project.root).ended;
  expect(built).toMatchObject({ code: 0, stdout: expect.stringMatching(/^price \w+\nreport \w+\n$/) });
  expect(await typecheck(project, 'typescript', { skipLibCheck: true, types: ['node'] })).toMatchObject({
    code: 0,
    stdout: '',
  });
  expect(read('docs/ci.md')).toContain(
    `\`\`\`text\n${(await project.remand('check', 'report.workflow.ts')).stdout}\`\`\``,
  );
  const run = await project.json('run', 'report', '--input', '{ "month": "May" }');
  expect(run.value).toMatchObject({ status: 'paused', requests: [{ label: 'sign-off' }] });
});
