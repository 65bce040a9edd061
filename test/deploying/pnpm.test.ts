import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { writeShipIt, writeTsconfig } from '../support/application.js';
import { Folder, launch } from '../support/cli.js';
import { block, freePort, install, refuseAndApprove, SCRIPTS, shell, ship, startServer, versions } from './recipe.js';

test('a package of a pnpm monorepo is deployed with the workflows of another', async () => {
  const [tools, repository, volume] = [new Folder(), new Folder(), new Folder()];
  await install(tools, [], ['pnpm']);
  const writePackage = (name, more) =>
    repository.write(
      `shop/packages/${name}/package.json`,
      JSON.stringify({ name, version: '1.0.0', type: 'module', ...more }),
    );
  repository.write('shop/package.json', '{ "private": true }');
  repository.write('shop/pnpm-workspace.yaml', 'packages: [packages/*]\ninjectWorkspacePackages: true\n');
  writePackage('flows', {
    scripts: SCRIPTS,
    files: ['dist'],
    exports: './dist/app.js',
    dependencies: versions('remand', 'zod'),
    devDependencies: versions('typescript', '@types/node'),
  });
  writeShipIt(repository, 'shop/packages/flows/src');
  writeTsconfig(repository, 'shop/packages/flows');
  repository.write('shop/packages/flows/src/app.ts', block('src/app.ts'));
  writePackage('worker', { dependencies: { flows: 'workspace:*', ...versions('remand') } });
  repository.write('shop/packages/worker/app.js', "export { default } from 'flows';");
  await shell(repository.path('shop'), block('deploy.sh'), {
    PATH: tools.path('node_modules/.bin') + delimiter + process.env.PATH,
    npm_config_store_dir: tools.path('store'),
    npm_config_cache_dir: tools.path('cache'),
  });

  const { root } = ship(repository, { out: '.' });
  const environment = { REMAND_DB: volume.path('runs.db') };
  const program = 'node_modules/.bin/remand';
  const remand = async (...words) =>
    JSON.parse((await launch(program, [...words, '--app', 'app.js', '--json'], root, environment).ended).stdout);
  expect(await remand('run', 'ship-it', '--input', '{"ticket":"T-1"}')).toMatchObject({ status: 'paused' });
  const { token } = await remand('token', 'create', 'dana', '--admin');
  const port = await freePort();
  const { url } = await startServer([program, 'serve', '--app', 'app.js', '--port', port], root, port, environment);
  await refuseAndApprove(url, token);
});
