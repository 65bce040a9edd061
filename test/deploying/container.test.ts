import { cpSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, Folder, launch } from '../support/cli.js';
import {
  application,
  block,
  expectOnlyBuilt,
  freePort,
  install,
  refuseAndApprove,
  shell,
  startServer,
} from './recipe.js';

const copy = (from, to) => cpSync(from, to, { recursive: true, verbatimSymlinks: true });

/** Follows a Dockerfile with a folder for each stage, and gives the last. What concerns users and mounts is left out. */
async function buildImage(dockerfile: string, context: Folder) {
  const stages = [];
  for (const line of dockerfile.split('\n').filter(Boolean)) {
    const [instruction, ...words] = line.split(' ');
    const stage = stages.at(-1);
    const inside = (path) => stage.files.path(posix.resolve(stage.workdir, path));
    if (instruction === 'FROM') stages.push({ name: words[2], files: new Folder() });
    else if (instruction === 'WORKDIR') stage.workdir = words[0];
    else if (instruction === 'COPY') {
      const from = stages.find(({ name }) => words[0] === `--from=${name}`)?.files;
      const target = words.at(-1);
      for (const source of words.slice(from ? 1 : 0, -1))
        copy((from ?? context).path(source), inside(target.endsWith('/') ? target + posix.basename(source) : target));
    } else if (instruction === 'ENV') stage.environment = Object.fromEntries(words.map((pair) => pair.split('=')));
    else if (instruction === 'ENTRYPOINT' || instruction === 'CMD') stage[instruction] = JSON.parse(words.join(' '));
    else if (instruction === 'VOLUME') stage.volume = words[0];
    else if (instruction === 'RUN' && words[0] === 'npm') await shell(inside('.'), words.join(' '));
    else expect(line).toMatch(/^(USER|RUN install -d -o) node/);
  }
  for (const { files } of stages.slice(0, -1)) rmSync(files.root, { recursive: true });
  return stages.at(-1);
}

test('the container keeps a paused run on its volume when it is replaced', async () => {
  const sources = application();
  await install(sources, ['remand', 'zod'], ['typescript', '@types/node']);
  const image = await buildImage(block('Dockerfile'), sources);
  rmSync(sources.root, { recursive: true });
  expectOnlyBuilt(image.files);

  const volume = new Folder();
  const environment = {
    ...image.environment,
    REMAND_DB: image.environment.REMAND_DB.replace(image.volume, volume.root),
  };
  const first = new Folder();
  copy(image.files.root, first.root);
  const cwd = first.path(image.workdir);
  const run = async (...words) =>
    JSON.parse((await launch(join(cwd, ...image.ENTRYPOINT), [...words, '--json'], cwd, environment).ended).stdout);
  expect(await run('run', 'ship-it', '--input', '{"ticket":"T-1"}')).toMatchObject({ status: 'paused' });
  const { token } = await run('token', 'create', 'dana', '--admin');
  rmSync(first.root, { recursive: true });

  const port = await freePort();
  const command = [...image.ENTRYPOINT, ...image.CMD, '--host', '127.0.0.1', '--port', port];
  const server = await startServer(command, image.files.path(image.workdir), port, environment);
  for (const path of ['healthz', 'readyz'])
    await eventually(async () => expect(await (await fetch(`${server.url}/${path}`)).text()).toBe('ok\n'));
  await refuseAndApprove(server.url, token);
  server.child.kill('SIGTERM');
  expect((await server.ended).code).toBe(0);
  expectOnlyBuilt(image.files);
});
