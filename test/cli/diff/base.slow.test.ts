import { rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Folder, launch, MAIN } from '../../support/cli.js';
import { configText } from '../../support/sources.js';
import { createRepository, payout } from './repository.js';

const refused = (words) => [2, expect.stringContaining(words)];

test('the base is any ref, and whatever is not one is an error even with --allow-weaker', async () => {
  const repository = await createRepository({ 'payout.workflow.ts': payout() });
  repository.git('switch', '--create', 'feature');
  repository.write('payout.workflow.ts', payout('payout', 1));
  await repository.remand('compile');
  repository.commit();
  expect(await repository.diff()).toEqual([0, []]);
  expect(await repository.diff(['--base', 'main'])).toEqual([1, ['payout weaker']]);
  expect(await repository.diff(['--base', 'HEAD~1', '--allow-weaker'])).toEqual([0, ['payout weaker']]);

  for (const ref of ['mian', '', '--all', '^feature', 'main..feature', 'HEAD:payout.workflow.ts']) {
    expect(await repository.diff(['--allow-weaker', `--base=${ref}`])).toEqual(refused('base-unknown: the base'));
  }
  repository.git('tag', 'main');
  expect(await repository.diff(['--base', 'main'])).toEqual(refused('is ambiguous'));
  expect(await repository.diff(['main'])).toEqual(refused('use --base'));
});

test('without a repository, a commit, the history or git, the error says what is missing', async () => {
  const repository = await createRepository({ 'payout.workflow.ts': payout() }, { compile: false });
  repository.commit();
  const [clone, plain] = [new Folder(), new Folder()];
  const failure = (words) => ({ code: 2, stdout: '', stderr: expect.stringContaining(words) });
  repository.git('clone', '--depth', '1', `file://${repository.root}`, clone.root);
  expect(await clone.remand('diff', '--base', 'HEAD~1')).toEqual(failure('the clone is shallow'));
  expect(await plain.remand('diff')).toEqual(failure('not a git repository'));
  repository.git('init', plain.root);
  expect(await plain.remand('diff')).toEqual(failure('commit the declarations'));
  const withoutGit = launch(process.execPath, [MAIN, 'diff'], repository.root, { PATH: plain.root });
  expect(await withoutGit.ended).toEqual(failure('diff needs git'));
});

test('a manifest at the base that is missing, unreadable, edited or doubled is never a pass', async () => {
  const repository = await createRepository({ 'a.workflow.ts': payout('a'), 'b.workflow.ts': payout('b') });
  const sound = repository.read('b.manifest.json');
  const faults = [
    [`<<<<<<< HEAD\n${sound}`, 'b.manifest.json at HEAD is not JSON'],
    ['null', 'is not a manifest of Remand'],
    [sound.replace(/"formatVersion": \d+/, '"formatVersion": 99'), 'upgrade Remand'],
    [sound.replace('"quorum": 2', '"quorum": 2, "veto": true'), 'cannot be read (nodes.1'],
    [sound.replace('"quorum": 2', '"quorum": 1'), 'was edited after it was compiled'],
    [repository.read('a.manifest.json'), 'are both of "a"'],
  ];
  for (const [text, words] of faults) {
    repository.write('b.manifest.json', text);
    repository.commit();
    repository.write('b.manifest.json', sound);
    expect(await repository.diff(['--allow-weaker'])).toEqual(refused(words));
  }
  repository.write('.gitignore', 'node_modules\nb.manifest.json\n');
  repository.git('rm', '--cached', '--force', 'b.manifest.json');
  repository.commit();
  expect(await repository.diff(['--allow-weaker'])).toEqual(refused('HEAD has no manifest for b.workflow.ts'));
});

test('a new manifest that git ignores gets a warning', async () => {
  const repository = await createRepository({ '.gitignore': 'node_modules\n*.json\n' }, { compile: false });
  expect(await repository.diff()).toEqual(refused('workflow-unknown'));
  repository.write(':a.workflow.ts', payout());
  expect((await repository.remand('diff')).stderr).toContain('warning: git ignores :a.manifest.json');
});

test('a tree that does not compile fails with its diagnostics, whatever is allowed', async () => {
  const repository = await createRepository({ 'a.workflow.ts': payout() });
  repository.write('b.workflow.ts', payout());
  expect(await repository.diff(['--allow-weaker'])).toEqual([1, expect.stringMatching(/^compile-failed.*duplicate/)]);
  repository.write('b.workflow.ts', 'export default 1 +;');
  expect(await repository.remand('diff', '--allow-weaker', '--format', 'github')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('title=load-failed'),
  });
  expect((await repository.remand('diff', '--format', 'markdown')).stdout).toContain('Nothing was compared');
});

test('a moved file is the same workflow, under any name and with any line endings', async () => {
  const odd = '-é "x" [1]*/a b\t.workflow.ts';
  const repository = await createRepository({ [odd]: payout() });
  const manifest = odd.replace('.workflow.ts', '.manifest.json');
  repository.write(manifest, `\uFEFF${repository.read(manifest).replaceAll('\n', '\r\n')}`);
  repository.write('web.manifest.json', 'not ours');
  repository.commit();
  rmSync(repository.path(odd));
  repository.write('flows/new.workflow.ts', payout().replaceAll('\n', '\r\n'));
  expect(await repository.diff()).toEqual([0, []]);
  repository.write('flows/new.workflow.ts', payout('payout', 1));
  expect(await repository.diff()).toEqual([1, ['payout weaker']]);
});

test('a workflow has gone if it is renamed, hidden, left out by a config, or the last one', async () => {
  const repository = await createRepository({ 'a.workflow.ts': payout('a'), 'flows/b.workflow.ts': payout('b') });
  const changes = [
    () => repository.git('mv', 'flows/b.workflow.ts', 'flows/b.flow.ts'),
    () => repository.git('mv', 'flows', '.flows'),
    () => repository.edit('flows/b.workflow.ts', "'b'", "'B'"),
    () => repository.write('remand.config.ts', configText("include: ['*.workflow.ts']")),
    () => repository.git('rm', '-r', 'a.workflow.ts', 'flows'),
  ];
  for (const change of changes) {
    change();
    expect(await repository.diff()).toEqual([1, expect.arrayContaining(['b weaker'])]);
    repository.git('add', '--all');
    repository.git('reset', '--hard');
  }
});

test("what the base's own include left out is not missed, unless that include was computed", async () => {
  const repository = await createRepository({
    'remand.config.ts': configText("include: ['flows', '.old/*.workflow.ts']"),
    'flows/a.workflow.ts': payout('a'),
    '.old/b.workflow.ts': payout('b'),
    'test/fixture.workflow.ts': 'broken',
  });
  expect(await repository.diff()).toEqual([0, []]);
  repository.write('remand.config.ts', configText("include: ['flows']"));
  expect(await repository.diff()).toEqual([1, ['b weaker']]);

  repository.git('rm', '-r', 'test');
  repository.write('include.ts', "export const include = ['flows', '.old/*.workflow.ts'];");
  repository.write('remand.config.ts', `import { include } from './include.js';\n${configText('include')}`);
  repository.commit();
  repository.write('include.ts', "export const include = ['flows'];");
  expect(await repository.diff()).toEqual([1, ['b weaker']]);
});

test('in a monorepo, any subfolder compares its whole package, and no other', async () => {
  const repository = await createRepository({
    'one/package.json': '{ "type": "module" }',
    'one/a.workflow.ts': payout('a'),
    'one/deep/b.workflow.ts': payout('b'),
    'two/package.json': '{ "type": "module" }',
    'two/c.workflow.ts': payout('c'),
  });
  repository.write('one/a.workflow.ts', payout('a', 1));
  expect(await repository.diff([], 'two')).toEqual([0, []]);
  expect(await repository.diff([], 'one/deep')).toEqual([1, ['a weaker']]);
  const hook = launch(process.execPath, [MAIN, 'diff'], repository.path('two'), { GIT_DIR: repository.path('.git') });
  expect((await hook.ended).code).toBe(0);

  repository.write('one/deep/package.json', '{ "type": "module" }');
  expect(await repository.diff([], 'one/deep')).toEqual([1, ['a weaker']]);
  repository.git('mv', 'one/a.workflow.ts', 'two');
  expect(await repository.diff([], 'two')).toEqual([1, ['a weaker']]);

  repository.git('reset', '--hard');
  repository.git('rm', 'one/deep/b.workflow.ts');
  repository.git('mv', 'one', 'three');
  expect(await repository.diff([], 'three')).toEqual([1, ['b weaker']]);
});

test('a workflow behind a link is compared, and one in another repository is refused', async () => {
  const repository = await createRepository({
    'app/package.json': '{ "type": "module" }',
    'app/a.workflow.ts': payout('a'),
    'shared/b.workflow.ts': payout('b'),
  });
  symlinkSync('../shared/', repository.path('app/flows'));
  repository.commit();
  expect(await repository.diff([], 'app')).toEqual([0, []]);
  rmSync(repository.path('app/flows'));
  expect(await repository.diff([], 'app')).toEqual([1, ['b weaker']]);

  repository.write('vendor/c.workflow.ts', payout('c'));
  repository.git('init', 'vendor');
  expect(await repository.diff()).toEqual(refused('vendor/c.workflow.ts is not in the repository'));
});
