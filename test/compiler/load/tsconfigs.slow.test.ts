import { describe, expect, test } from 'vitest';
import { createProject } from '../../support/cli.js';
import { configText, declarationText } from '../../support/sources.js';

const ALIASED = { compilerOptions: { paths: { '@/*': ['./src/*'] } } };

describe.each(['module', 'commonjs'])('in a %s monorepo', (type) => {
  function create() {
    const project = createProject();
    project.write('package.json', JSON.stringify({ type }));
    return project;
  }

  /** A package whose workflow is for the group that `from` exports, and whose handler gives its own settings. */
  function addApp(project, name, { from = '@/settings', tsconfig = ALIASED } = {}) {
    const gate =
      "step('act', { output: z.string() }), approval('ok', { question: 'Go?', final: true, approvers: [team] })";
    project.write(`${name}/tsconfig.json`, JSON.stringify(tsconfig));
    project.write(`${name}/src/settings.ts`, `export const team = '@${name}';`);
    project.write(`${name}/src/${name}.workflow.ts`, `import { team } from '${from}';\n${declarationText(name, gate)}`);
    project.write(
      `${name}/src/${name}.handlers.ts`,
      `import { implement } from './${name}.gen.js';
      export default implement({ act: async () => (await import('./late.js')).team });`,
    );
    project.write(`${name}/src/late.ts`, "export { team } from '@/settings';");
  }

  async function approversIn(project, ...names) {
    expect((await project.json('compile')).value.diagnostics).toEqual([]);
    return names.flatMap((name) => JSON.parse(project.read(`${name}/src/${name}.manifest.json`)).nodes[1].approvers);
  }

  test('two packages with one alias each get their own, under a config and a tsconfig at the root', async () => {
    const project = create();
    project.write('remand.config.ts', configText(''));
    project.write('tsconfig.json', JSON.stringify(ALIASED));
    project.write('src/settings.ts', "export const team = '@root';");
    for (const name of ['billing', 'support']) addApp(project, name);
    expect(await approversIn(project, 'billing', 'support')).toEqual(['@billing', '@support']);
    expect((await project.json('run', 'support')).value.outputs).toEqual({ act: '@support' });
  });

  test("an imported package uses its own aliases, and never its importer's", async () => {
    const project = create();
    addApp(project, 'api', { from: '../../db/src/index.js' });
    project.write('db/tsconfig.json', JSON.stringify(ALIASED));
    project.write('db/src/index.ts', "export { team } from '@/settings';");
    project.write('db/src/settings.ts', "export const team = '@db';");
    expect(await approversIn(project, 'api')).toEqual(['@db']);
    project.write('db/tsconfig.json', '{}');
    expect((await project.json('check')).value.diagnostics).toMatchObject([
      { code: 'load-failed', file: 'db/src/index.ts' },
    ]);
  });

  test('a tsconfig that only lists references stands for the one that includes the file', async () => {
    const project = create();
    addApp(project, 'web', { tsconfig: { files: [], references: [{ path: './tsconfig.app.json' }] } });
    project.write('web/tsconfig.app.json', JSON.stringify({ ...ALIASED, include: ['src'] }));
    expect(await approversIn(project, 'web')).toEqual(['@web']);
  });

  test('a file in no project has the aliases of the one that uses it, unless two could be meant', async () => {
    const project = create();
    project.write('shared.ts', "export { team } from '@/settings';");
    addApp(project, 'billing', { from: '../../shared.js' });
    expect(await approversIn(project, 'billing')).toEqual(['@billing']);
    addApp(project, 'support', { from: '../../shared.js' });
    const { code, value } = await project.json('check');
    expect([code, value.diagnostics[0].message]).toEqual([1, expect.stringContaining('an alias of both')]);
  });

  test('each package is compiled with its own options', async () => {
    const project = create();
    const decorated = `let given = 0;
      const count = (...all: unknown[]) => { given = all.length; };
      class Decorated { @count method() {} }
      export const team = '@' + given;`;
    for (const [name, experimentalDecorators] of Object.entries({ legacy: true, standard: false })) {
      addApp(project, name, { from: './settings.js', tsconfig: { compilerOptions: { experimentalDecorators } } });
      project.write(`${name}/src/settings.ts`, decorated);
    }
    expect(await approversIn(project, 'legacy', 'standard')).toEqual(['@3', '@2']);
  });
});

test('a tsconfig that cannot be read is named', async () => {
  const project = createProject();
  project.write('tsconfig.json', JSON.stringify({ extends: './gone.json' }));
  project.write('a.workflow.ts', declarationText('a', "step('a')"));
  expect((await project.json('check')).value.diagnostics).toMatchObject([
    { code: 'load-failed', message: expect.stringContaining('tsconfig.json cannot be read') },
  ]);
});
