import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHECKOUT, Folder, launch, requestIn, typecheck, USER_ENVIRONMENT } from '../support/cli.js';

// Packing rebuilds dist/, which other tests are running from, so it is done in a copy.
const copy = mkdtempSync(join(tmpdir(), 'remand-source-'));
const run = (cwd: string, program: string, ...words: string[]) =>
  execFileSync(program, words, { cwd, env: USER_ENVIRONMENT, encoding: 'utf8', stdio: 'pipe' });
let tarball: string;

beforeAll(() => {
  const files = run(CHECKOUT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((name) => name !== '' && existsSync(join(CHECKOUT, name)))) {
    cpSync(join(CHECKOUT, file), join(copy, file));
  }
  run(copy, 'git', 'init');
  run(copy, 'git', 'add', '--all');
  run(
    copy,
    'git',
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--no-gpg-sign',
    '-qm',
    'Copy',
  );
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'), 'junction');
  tarball = join(copy, run(copy, 'npm', 'pack', '--silent').trim());
});

afterAll(() => rmSync(copy, { recursive: true, force: true }));

const INSTALLS = {
  'a tarball': () => [tarball],
  'a tarball, with --ignore-scripts': () => [tarball, '--ignore-scripts'],
  'a git URL': () => [`git+${pathToFileURL(copy)}`],
};

test.each(Object.entries(INSTALLS))(
  'installed from %s, it works in CommonJS and ESM projects',
  { timeout: 600_000 },
  async (name, source) => {
    const plain = new Folder();
    run(plain.root, 'npm', 'init', '-y');
    const installed = await launch(
      'npm',
      ['install', '--prefer-offline', '--no-audit', '--no-fund', ...source()],
      plain.root,
    ).ended;
    expect(installed).toMatchObject({ code: 0 });
    // Every install has the same declaration files, and checking them is slow, so only the first does.
    const compilerOptions = { skipLibCheck: name !== 'a tarball' };
    await useAsNewcomer(plain, compilerOptions);

    // What npm installs does not depend on the module type, so one install serves both projects.
    const esm = new Folder();
    esm.write('package.json', JSON.stringify({ ...JSON.parse(plain.read('package.json')), type: 'module' }));
    renameSync(plain.path('node_modules'), esm.path('node_modules'));
    await useAsNewcomer(esm, compilerOptions);
  },
);

async function useAsNewcomer(project: Folder, compilerOptions: object) {
  const remand = (...words: string[]) => launch(project.path('node_modules/.bin/remand'), words, project.root).ended;
  const initialised = await remand('init');
  expect(initialised).toMatchObject({ code: 0, stdout: expect.stringContaining('npx remand run hello'), stderr: '' });

  const sound = project.read('hello.workflow.ts');
  project.edit('hello.workflow.ts', "target: 'draft'", "target: 'send'");
  const lines = project.lines('hello.workflow.ts');
  const line = lines.findIndex((text) => text.includes("target: 'send'")) + 1;
  const column = `${lines[line - 1]}`.indexOf("'send'") + 1;
  const checked = await remand('check', '--json');
  expect([checked.code, JSON.parse(checked.stdout).diagnostics]).toMatchObject([
    1,
    [{ code: 'target-not-upstream', file: 'hello.workflow.ts', line, column, endColumn: column + "'send'".length }],
  ]);
  project.write('hello.workflow.ts', sound);

  const paused = await remand('run', 'hello');
  expect(paused).toMatchObject({ code: 3, stderr: '' });
  expect((await remand('approve', requestIn(paused.stdout))).stdout).toMatch(/Hello, world!.*passed/s);
  for (const result of await Promise.all(
    ['typescript', 'typescript-5.9'].map((compiler) => typecheck(project, compiler, compilerOptions)),
  )) {
    expect(result).toMatchObject({ code: 0, stdout: '' });
  }
}
