import { expect, test } from 'vitest';
import { createProject, Folder } from '../support/cli.js';

const STACK_FRAME = /^\s+at .*:\d+/m;

test('bad usage is one sentence and exit code 2, and makes no file', async () => {
  const project = createProject();
  const cases: [string[], RegExp][] = [
    [['aprove', 'abcd'], /unknown command 'aprove' \(did you mean approve\?\)/],
    [['resume'], /missing required argument 'run'/],
    [['runs', '--limit', '0'], /--limit.*whole number/],
    [['runs', '--db', ''], /--db.*path/],
    [['migrate'], /--all/],
    [['check'], /no \*.workflow.ts file/],
    [['run', 'ship'], /no \*.workflow.ts file.*built application, give --app/],
    [['run', 'ship', '--input', '{text: 1}'], /--input.*not JSON/],
    [['run', 'ship', '--input', '@gone.json'], /--input @gone.json cannot be read/],
  ];
  for (const [words, sentence] of cases) {
    const { code, stdout, stderr } = await project.remand(...words);
    expect({ words, code, stdout, stderr }).toEqual({
      words,
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(sentence),
    });
    expect(stderr).toMatch(/^error: .*\n$/);
  }
  expect(project.has('.remand')).toBe(false);
});

test('with --json, an error is the one document on stdout', async () => {
  expect(await new Folder().json('runs', '--nope')).toEqual({
    code: 2,
    stderr: '',
    value: { error: { code: 'usage', message: "unknown option '--nope'" } },
  });
});

test('a wrong input or workflow name is named, and makes no database', async () => {
  const project = createProject('test/cli/fixtures/ship');
  expect(await project.json('run', 'ship', '--input', '{"text":1}')).toMatchObject({
    code: 2,
    value: { error: { code: 'input-invalid', message: expect.stringContaining('text') } },
  });
  expect(await project.remand('run', 'shop')).toMatchObject({ code: 2, stderr: expect.stringMatching(/"shop".*ship/) });
  expect(project.has('.remand')).toBe(false);
});

test('an unknown run or request is named, and reading makes no database', async () => {
  const folder = new Folder();
  for (const name of ['show', 'resume', 'cancel', 'approve']) {
    const { code, stderr } = await folder.remand(name, 'nothing');
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^error: .*no (run|request).*nothing.*no database at .*\n$/),
    ]);
  }
  expect(await folder.json('runs')).toMatchObject({ code: 0, value: [] });
  expect(await folder.remand('pending')).toMatchObject({ code: 0, stdout: 'Nothing is waiting.\n' });
  expect(folder.has('.remand')).toBe(false);
});

test.each([
  ['a declaration that throws', 'ship.workflow.ts', "throw new Error('no config');", /load-failed.*no config/],
  ['a declaration with a syntax error', 'ship.workflow.ts', 'const = ;', /load-failed/],
  ['handlers that throw', 'ship.handlers.ts', "throw new Error('no key');", /ship.handlers.ts.*no key/],
  ['handlers with a syntax error', 'ship.handlers.ts', 'const = ;', /^error: .*ship.handlers.ts.*\n$/],
])('%s starts nothing', async (_name, file, line, sentence) => {
  const project = createProject('test/cli/fixtures/ship');
  project.edit(file, 'export default', `${line}\nexport default`);
  const { code, stdout, stderr } = await project.remand('run', 'ship');
  expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(sentence)]);
  expect(stdout + stderr).not.toMatch(STACK_FRAME);
  expect(project.has('.remand')).toBe(false);
});

test('an output that fails its schema fails the run there, and retry goes on once it is mended', async () => {
  const project = createProject('test/cli/fixtures/ship');
  project.edit('ship.handlers.ts', 'return context.input.text', 'return 7');
  const { code, stdout, stderr } = await project.remand('run', 'ship', '--id', 'r');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/analyse.*expected string.*remand retry r/s)]);
  expect(stdout + stderr).not.toMatch(STACK_FRAME);
  project.edit('ship.handlers.ts', 'return 7', 'return context.input.text');
  expect(await project.json('retry', 'r')).toMatchObject({ code: 3, value: { outputs: { analyse: 'rows' } } });
});
