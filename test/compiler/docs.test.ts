import { expect, test } from 'vitest';
import {
  approvalOptionsSchema,
  checkOptionsSchema,
  configOptionsSchema,
  eachOptionsSchema,
  stepOptionsSchema,
  toolOptionsSchema,
  waitOptionsSchema,
  workflowOptionsSchema,
} from '../../schemas/declaration/options.js';
import { createProject, launch, typecheck } from '../support/cli.js';
import { read, writeFilesIn } from '../support/pages.js';

test('docs/language.md lists every option', () => {
  const schemas = [
    workflowOptionsSchema,
    stepOptionsSchema,
    checkOptionsSchema,
    approvalOptionsSchema,
    waitOptionsSchema,
    eachOptionsSchema,
    toolOptionsSchema,
    configOptionsSchema,
  ];
  const options = schemas.flatMap(({ shape }) => Object.keys(shape));
  expect(options.filter((option) => !read('docs/language.md').includes(`\n| \`${option}\``))).toEqual([]);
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
