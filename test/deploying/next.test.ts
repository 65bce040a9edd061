import { expect, test } from 'vitest';
import { Folder } from '../support/cli.js';
import {
  application,
  expectOnlyBuilt,
  freePort,
  install,
  post,
  refuseAndApprove,
  shell,
  ship,
  startServer,
} from './recipe.js';

const START = `import { engine } from '../../src/engine';
import shipIt from '../../src/ship-it.handlers';

export async function POST(request: Request) {
  return Response.json(await engine().start(shipIt, await request.json(), { drive: false }));
}`;

test('a standalone build of Next.js makes no database, and then runs on SQLite', async () => {
  const files = ['next.config.mjs', 'src/engine.ts', 'app/approvals/[[...path]]/route.ts', 'instrumentation.ts'];
  const folder = application(files, '');
  // Only the worker of instrumentation.ts can take this run to its first request.
  folder.write('app/tickets/route.ts', START);
  // As create-next-app writes it.
  const compilerOptions = {
    strict: true,
    module: 'esnext',
    moduleResolution: 'bundler',
    target: 'es2022',
    noEmit: true,
  };
  folder.write('tsconfig.json', JSON.stringify({ compilerOptions }));
  await install(
    folder,
    ['remand', 'zod', 'next', 'react', 'react-dom'],
    ['typescript', '@types/node', '@types/react'],
    {
      build: 'remand compile && next build',
    },
  );
  const volume = new Folder();
  const REMAND_DB = volume.path('runs.db');
  await shell(folder.root, 'npm run build', { REMAND_DB });
  expect([volume.has('runs.db'), folder.has('.remand')]).toEqual([false, false]);

  const shipped = ship(folder, { '.next/standalone': '.' });
  const environment = { REMAND_DB, HOSTNAME: '127.0.0.1' };
  const { url } = await startServer([process.execPath, 'server.js'], shipped.root, await freePort(), environment);
  expect((await post(`${url}/tickets`, { ticket: 'T-1' })).status).toBe(200);
  const runId = await refuseAndApprove(`${url}/approvals`);
  const page = await fetch(`${url}/approvals/runs/${runId}`, { headers: { authorization: 'Bearer dana' } });
  expect(await page.text()).toContain('<svg');
  expectOnlyBuilt(shipped);
});
