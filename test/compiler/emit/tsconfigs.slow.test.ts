import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, launch, typecheck } from '../../support/cli.js';
import { configText, declarationText } from '../../support/sources.js';

const STEPS = "approval('ok', { question: 'Go?', final: true }), step('ship', { output: z.string() })";
const CONFIG = configText("rules: [requireHumanBefore('ship')]");

test('imports end as the tsconfig calls for, and a config is imported only where tsc allows it', async () => {
  const cases = [
    [{ module: 'nodenext', noEmit: true }, '.js', true],
    [{ module: 'NodeNext', rewriteRelativeImportExtensions: true, rootDir: '..' }, '.ts', true],
    [{ module: 'esnext', moduleResolution: 'bundler', allowImportingTsExtensions: true, noEmit: true }, '.ts', true],
    [{ module: 'ESNext', moduleResolution: 'Bundler', noEmit: true, rootDir: '.' }, '', false],
    [{ module: 'preserve', noEmit: true, composite: true }, '', false],
    [{ module: 'esnext', moduleResolution: 'bundler', outDir: 'dist' }, '.js', false],
    [{ module: 'CommonJS', rootDir: '..' }, '', true],
  ];
  const project = createProject();
  project.write('remand.config.ts', CONFIG);
  for (const [index, [compilerOptions]] of cases.entries()) {
    project.write(`p${index}/base.json`, JSON.stringify({ compilerOptions }));
    project.write(`p${index}/tsconfig.json`, '{ "extends": "./base.json" }');
    project.write(`p${index}/a.workflow.ts`, declarationText(`a${index}`, STEPS));
  }
  const imports = () =>
    cases.map((_, index) => {
      const text = project.read(`p${index}/a.gen.ts`);
      return [/"\.\/a\.workflow(.*)"/.exec(text)[1], text.includes('remand.config')];
    });
  expect((await project.remand('compile')).code).toBe(0);
  expect(imports()).toEqual(cases.map(([, ...expected]) => expected));
});

test('a config outside rootDir breaks no build, and still guards what was built', async () => {
  const project = createProject();
  const compilerOptions = { module: 'nodenext', rootDir: 'src', outDir: 'dist', skipLibCheck: true, types: [] };
  project.write('tsconfig.json', JSON.stringify({ compilerOptions, include: ['src'] }));
  project.write('remand.config.ts', CONFIG);
  project.write('src/a.workflow.ts', declarationText('a', STEPS));
  const node = (...words) => launch(process.execPath, words, project.root).ended;
  const load = async () => {
    const script = `import('./dist/a.gen.js').then(({ manifest }) => manifest.rules[0].id, (error) => error.message)`;
    return (await node('-e', `${script}.then(console.log)`)).stdout;
  };
  expect((await project.remand('compile')).code).toBe(0);
  expect(await node(join(CHECKOUT, 'node_modules/typescript/bin/tsc'))).toMatchObject({ code: 0, stdout: '' });
  project.write('remand.config.ts', CONFIG.replaceAll('\n', '\r\n'));
  expect(await load()).toBe('requireHumanBefore(ship)\n');

  project.edit('remand.config.ts', "'ship'", "'ship', { quorum: 2 }");
  expect(await load()).toContain('has a config that has changed since it was compiled');
  for (const source of ['src', 'remand.config.ts']) rmSync(project.path(source), { recursive: true });
  expect(await load()).toBe('requireHumanBefore(ship)\n');
});

test('CommonJS projects and isolated declarations type-check', async () => {
  const project = createProject();
  project.write('package.json', '{}');
  project.write(
    'a.workflow.ts',
    `${declarationText('a', STEPS).replace('export default', "const declared: import('remand').Declaration =")}export default declared;`,
  );
  project.write(
    'a.handlers.ts',
    `import { createEngine } from 'remand/runtime';
    import { implement, type workflow } from './a.gen.js';
    const handlers: typeof workflow = implement({ ship: () => 'done' });
    export default handlers;
    export const shipped = async (): Promise<string | undefined> => (await createEngine({ workflows: [] }).of(handlers).start({})).outputs.ship;
    // @ts-expect-error
    implement({ ship: () => 1 });`,
  );
  expect((await project.remand('compile')).code).toBe(0);
  for (const [compiler, options] of [
    ['typescript-5.9', { module: 'commonjs', strict: false, skipLibCheck: true }],
    ['typescript', { module: 'node16', declaration: true, isolatedDeclarations: true }],
  ]) {
    expect(await typecheck(project, compiler, { types: ['node'], ...options })).toMatchObject({ code: 0, stdout: '' });
  }
});

test('every entry point has types for CommonJS, where `typesVersions` looks for them', () => {
  const { exports } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  const entries = Object.entries(exports).filter(([name]) => !name.endsWith('.json'));
  expect(entries.map(([, { types }]) => types.require)).toEqual(
    entries.map(([name]) => `./dist/require/${name.slice(2) || 'index'}.d.cts`),
  );
});
