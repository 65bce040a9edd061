import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createProject, launch } from '../../support/cli.js';
import { configText, declarationText, importError } from '../../support/sources.js';

const SOUND = "step('work'), approval('ok', { question: 'Fine?', target: 'work', maxKickbacks: 1 }), step('deploy')";
const OPEN = "step('deploy')";
const GUARD = configText("rules: [requireHumanBefore('deploy', { id: 'HITL-01' })]");

async function checkIn(project, folder, ...paths) {
  const { code, stdout } = await project.start(['check', '--json', ...paths], folder).ended;
  const { diagnostics = [], error } = JSON.parse(stdout);
  return { code, error, found: diagnostics.map((each) => `${each.code} ${each.file}`) };
}

describe('a config', () => {
  test('guards a workflow from any folder and by any path, and a nearer config lifts nothing', async () => {
    const project = createProject();
    project.write('remand.config.ts', GUARD);
    project.write('a/remand.config.ts', configText(''));
    project.write('a/b/open.workflow.ts', declarationText('open', OPEN));
    mkdirSync(project.path('elsewhere'));
    for (const [folder, ...paths] of [['a/b'], ['elsewhere', '../a/b/open.workflow.ts'], ['.', 'a/**/*.workflow.ts']]) {
      expect(await checkIn(project, folder, ...paths)).toMatchObject({
        code: 1,
        found: [expect.stringMatching(/^rule-unproven /)],
      });
    }
  });

  test('has its rules matched against the whole project, whichever files are checked', async () => {
    const project = createProject();
    project.write('remand.config.ts', GUARD);
    project.write('lint.workflow.ts', declarationText('lint', "step('lint')"));
    project.write('open.workflow.ts', declarationText('open', OPEN));
    expect(await checkIn(project, '.', 'lint.workflow.ts')).toMatchObject({ code: 0, found: [] });
    rmSync(project.path('open.workflow.ts'));
    expect(await checkIn(project, '.', 'lint.workflow.ts')).toMatchObject({
      found: ['rule-unmatched remand.config.ts'],
    });
  });

  test('chooses the files with `include`, and the ending of imports with `importExtension`', async () => {
    const project = createProject();
    project.write('remand.config.ts', configText("include: ['flows/**', '!**/draft*'], importExtension: '.ts'"));
    project.write('flows/ship.workflow.ts', declarationText('ship', SOUND));
    for (const file of ['flows/draft.workflow.ts', 'other.workflow.ts']) project.write(file, 'throw new Error();');
    expect((await project.json('compile')).value.written).toEqual(['flows/ship.gen.ts', 'flows/ship.manifest.json']);
    expect(project.read('flows/ship.gen.ts')).toMatch(/"\.\.\/remand\.config\.ts".*"\.\/ship\.workflow\.ts"/s);
  });

  test.each([
    ['remand.config.js', GUARD],
    ['remand.config.ts', 'export default { rules: [] };'],
  ])('that cannot be used stops the build: %s', async (name, text) => {
    const project = createProject();
    project.write(name, text);
    project.write('open.workflow.ts', declarationText('open', OPEN));
    expect(await project.json('compile')).toMatchObject({
      code: 1,
      value: { diagnostics: [{ code: 'load-failed', file: name }], written: [] },
    });
  });
});

describe.each(['module', 'commonjs'])('in a %s project', (type) => {
  function create() {
    const project = createProject();
    project.write('package.json', JSON.stringify({ type }));
    return project;
  }

  test('a generated module loads until its declaration or its config changes', async () => {
    const project = create();
    const load = () => importError(project, 'my flows/ship.gen.ts');
    project.write('tsconfig.json', JSON.stringify({ compilerOptions: { paths: { '@lib/*': ['./lib/*'] } } }));
    project.write('lib/make.ts', declarationText('ship', SOUND).replace('export default', 'export const make = () =>'));
    project.write('my flows/ship.workflow.ts', "import { make } from '@lib/make';\nexport default make();\n");
    expect((await project.remand('compile')).code).toBe(0);
    expect(await load()).toBe('');

    project.write('my flows/remand.config.ts', GUARD);
    expect(await load()).toMatch(/^output-stale: .*was not compiled with/);
    expect((await project.remand('compile')).code).toBe(0);
    expect(await load()).toBe('');

    project.edit('lib/make.ts', 'Fine?', 'Sure?');
    expect(await load()).toMatch(/^output-stale: .*has changed/);
    rmSync(project.path('my flows/remand.config.ts'));
    expect(await load()).toMatch(/MODULE_NOT_FOUND.*remand\.config/);
  });

  test('each file that cannot be loaded gets one sentence, at its cause', async () => {
    const project = create();
    project.write('lib.ts', "const é = 'é' +;");
    for (const name of ['a', 'b']) project.write(`${name}.workflow.ts`, "import './lib.js';");
    project.write('c.workflow.ts', "console.log('noise');\nthrow new Error('no \\u001b[2J token');");
    project.write('d.workflow.ts', 'export const named = 1;');
    project.write('e.workflow.ts', 'throw null;');
    project.write('f.workflow.ts', "import 'zod';\nimport './gone.js';");
    project.write('g.workflow.ts', Buffer.from('\ufeffexport default 1;', 'utf16le'));
    const { code, value } = await project.json('check');
    expect([
      code,
      ...value.diagnostics.map(({ file, line, column, message }) => `${file}:${line}:${column} ${message}`),
    ]).toEqual([
      1,
      'c.workflow.ts:2:7 c.workflow.ts could not be loaded: no \u001b[2J token',
      'd.workflow.ts:1:1 d.workflow.ts has no default export',
      'e.workflow.ts:1:1 e.workflow.ts could not be loaded: it threw null',
      expect.stringMatching(/^f.workflow.ts:2:8 .*Cannot find module '.*gone.js'/),
      'g.workflow.ts:1:1 g.workflow.ts could not be loaded: it is not UTF-8 text; save it as UTF-8',
      'lib.ts:1:16 lib.ts could not be loaded: Unexpected ";"',
    ]);
  });
});

test('a declaration that ends the process does not pass for a clean check', async () => {
  const project = createProject();
  project.write('a.workflow.ts', 'process.exit(0);');
  expect(await project.remand('check')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/it called process\.exit\(0\).*a\.workflow\.ts:1:/s),
  });
  project.write('a.workflow.ts', 'await new Promise(() => {}); export {};');
  expect(await project.remand('check')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('never finished loading'),
  });
});

test('to find no workflow is bad usage', async () => {
  const project = createProject();
  expect(await checkIn(project, '.')).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining('no *.workflow.ts') },
  });
  expect(await checkIn(project, '.', 'gone')).toMatchObject({ code: 2, error: { message: 'gone does not exist' } });
});

describe('output', () => {
  const outputOf = (project) => ['ship.gen.ts', 'ship.manifest.json'].map((name) => project.read(`flows/${name}`));

  test('has the same bytes from any folder, and is replaced only by a build without errors', async () => {
    const [first, second] = [createProject(), createProject()];
    first.write('flows/ship.workflow.ts', declarationText('ship', SOUND));
    second.write('flows/ship.workflow.ts', `\ufeff${declarationText('ship', SOUND).replaceAll('\n', '\r\n')}`);
    await Promise.all([first.remand('compile'), second.start(['compile'], 'flows').ended]);
    const before = outputOf(first);
    expect(outputOf(second)).toEqual(before);

    first.edit('flows/ship.workflow.ts', 'Fine?', 'Sure?');
    first.write('broken.workflow.ts', declarationText('broken', ''));
    expect((await first.remand('compile')).code).toBe(1);
    expect(outputOf(first)).toEqual(before);
    expect(readdirSync(first.path('flows'))).toHaveLength(3);
  });

  test('stays fresh under a formatter, and goes stale under an edit', async () => {
    const project = createProject();
    project.link('@biomejs');
    project.write('remand.config.ts', GUARD);
    project.write(
      'flows/ship.workflow.ts',
      declarationText('ship', SOUND, "input: z.object({ 'a-b': z.literal([1e21, 'it\\'s']) })"),
    );
    await project.remand('compile');
    const before = outputOf(project);
    const biome = project.path('node_modules/@biomejs/biome/bin/biome');
    await launch(
      process.execPath,
      [biome, 'check', '--write', '--line-ending=crlf', '--line-width=40', 'flows'],
      project.root,
    ).ended;
    expect(outputOf(project).filter((text) => before.includes(text))).toEqual([]);
    const { mtimeMs } = statSync(project.path('flows/ship.gen.ts'));
    expect(await project.json('compile')).toMatchObject({ code: 0, value: { written: [] } });
    expect(statSync(project.path('flows/ship.gen.ts')).mtimeMs).toBe(mtimeMs);
    expect(await importError(project, 'flows/ship.gen.ts')).toBe('');

    project.edit('flows/ship.gen.ts', '"maxKickbacks":1', '"maxKickbacks":2');
    expect(await checkIn(project, '.')).toMatchObject({ code: 1, found: ['output-stale flows/ship.workflow.ts'] });
  });

  test("never replaces someone else's file", async () => {
    const project = createProject();
    const foreign = { 'a.gen.ts': 'export const mine = 1;', 'b.manifest.json': '{ "icons": [] }' };
    for (const [file, text] of Object.entries(foreign)) {
      project.write(file, text);
      project.write(`${file[0]}.workflow.ts`, declarationText(file[0], SOUND));
    }
    const { code, stdout } = await project.remand('compile');
    expect([code, stdout.match(/was not written by Remand/g).length]).toEqual([1, 2]);
    for (const [file, text] of Object.entries(foreign)) expect(project.read(file)).toBe(text);
  });
});

test('a build script sees each edit, and a clean build loads nothing heavy', async () => {
  const project = createProject();
  project.write('ship.workflow.ts', declarationText('ship', SOUND));
  await project.remand('compile');
  project.write(
    'build.mjs',
    `import { readFileSync, writeFileSync } from 'node:fs';
    import { createRequire } from 'node:module';
    import { check, compile } from 'remand/compiler';
    const heavy = () => Object.keys(createRequire(import.meta.url).cache).some((file) => /ts-morph|json-schema-to|sqlite/.test(file));
    const clean = await check();
    const loaded = heavy();
    writeFileSync('ship.workflow.ts', readFileSync('ship.workflow.ts', 'utf8').replace('Fine?', 'Sure?'));
    const [stale, mended] = [await check(), await compile()];
    await import(${JSON.stringify(import.meta.resolve('ts-morph'))});
    console.log(JSON.stringify([clean.ok, loaded, heavy(), stale.diagnostics[0].code, mended.written.length]));`,
  );
  const { stdout } = await launch(process.execPath, ['build.mjs'], project.root).ended;
  expect(JSON.parse(stdout)).toEqual([true, false, true, 'output-stale', 2]);
});
