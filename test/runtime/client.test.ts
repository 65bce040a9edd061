import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { ApiError, createClient } from '../../runtime/client/index.js';
import { createInbox, openTokens } from '../../runtime/inbox/index.js';
import { eventually } from '../support/cli.js';
import { openEngine, release } from '../support/inbox.js';
import { order } from '../support/operations.js';

async function connect(through = (request, inbox) => inbox(request)) {
  const [engine, tokens] = [openEngine([order, release]), await openTokens(':memory:')];
  onTestFinished(() => tokens.close());
  const inbox = createInbox({ engine, authenticate: tokens, basePath: '/in' });
  const { token } = await tokens.create({ name: 'dana', operator: true });
  const options = { url: 'http://localhost/in/', token, fetch: (url, init) => through(new Request(url, init), inbox) };
  return { engine, tokens, options, client: createClient(options) };
}

test('a client takes a run from its start to its end', async () => {
  const { client } = await connect();
  const orders = client.of('order');
  const until = (id, status) => eventually(async () => expect((await orders.get(id)).status).toBe(status));
  const { id } = await orders.start({ customer: 'Acme', trouble: 'doubt' }, { id: '..' });
  await eventually(async () => expect(await orders.get(id)).toMatchObject({ failures: [{}], requests: [{}] }));
  const [request] = (await orders.requests()).requests;
  await orders.resolve(id, 'book', { done: true, output: { receipt: 'R-2' } });
  await orders.send(id, 'paid', { amount: 5 });
  await orders.release(request.id, { claim: (await orders.claim(request.id)).token });
  expect((await orders.delegate(request.id, { from: 'ana', to: 'lee' })).delegations).toHaveLength(1);
  await orders.answer(request.id, { approved: true });
  await until('..', 'passed');
  const watched = [];
  for await (const update of orders.watch(id)) watched.push(update);
  expect(watched).toEqual((await orders.events(id)).events);

  const second = await orders.start({ customer: 'Acme', trouble: 'crash' });
  await eventually(async () => expect((await orders.retry(second.id)).failures).toEqual([]));
  await orders.cancel(second.id, { note: 'A duplicate' });
  await until(second.id, 'cancelled');
  expect(await orders.runs({ limit: 1 })).toMatchObject({ runs: [{ id: second.id }], next: second.id });
  expect([await client.me(), await client.workflows()]).toMatchObject([
    { name: 'dana', operator: true },
    { workflows: [{ name: 'order' }, { name: 'release' }] },
  ]);
});

test("a refusal has the server's code and issues, and another workflow's run is left alone", async () => {
  const { engine, client } = await connect();
  const error = await client.start('order', {}).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({
    status: 422,
    code: 'input-invalid',
    details: { issues: [{ path: 'input.customer' }] },
  });
  await engine.start(release, { version: '1' }, { id: 'r' });
  await expect(client.of('order').cancel('r')).rejects.toMatchObject({ code: 'run-unknown' });
  expect((await engine.get('r')).status).toBe('paused');
  const lost = createClient({ url: '/wrong', fetch: async () => new Response('<html>') });
  await expect(lost.me()).rejects.toMatchObject({ code: 'response-invalid' });
});

test('a watch goes on where its connection broke, and throws once its token is revoked', async () => {
  let calls = 0;
  const { engine, tokens, client } = await connect(async (request, inbox) => {
    if (++calls === 2) return new Response('Bad Gateway', { status: 502 });
    const response = await inbox(request);
    if (response.status !== 200) return response;
    const afterOneEvent = new TransformStream({
      transform(bytes, controller) {
        controller.enqueue(bytes);
        if (Buffer.from(bytes).includes('id: ')) controller.terminate();
      },
    });
    return new Response(response.body.pipeThrough(afterOneEvent), response);
  });
  await engine.start(order, { customer: 'Acme' }, { id: 'r', by: 'dana' });
  const seen = [];
  const watching = async () => {
    for await (const { seq } of client.watch('r')) if (seen.push(seq) === 3) await tokens.revoke('dana');
  };
  await expect(watching()).rejects.toMatchObject({ status: 401 });
  expect(seen).toEqual([1, 2, 3]);
});

test('its bundle holds no node: module, and runs with only what a browser has', async () => {
  const settings = { bundle: true, platform: 'browser', globalName: 'remand', write: false, metafile: true };
  const { outputFiles, metafile } = await build({ entryPoints: ['runtime/client/index.ts'], ...settings });
  const foreign = Object.keys(metafile.inputs).filter((path) => !/^runtime\/client\/|eventsource-parser/.test(path));
  expect(foreign).toEqual(['runtime/presentation/segment.ts']);
  expect(outputFiles[0].text).not.toMatch(/node:/);
  const bundled = runInNewContext(`${outputFiles[0].text}; remand`, { URL, URLSearchParams });
  expect((await bundled.createClient((await connect()).options).me()).name).toBe('dana');
});
