import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { parse } from 'node:querystring';
import { expect, onTestFinished, test } from 'vitest';
import { toNodeHandler } from '../../../runtime/inbox/index.js';
import { mount, openEngine, release } from '../../support/inbox.js';

const YES = { approved: true, note: 'größer & mehr', form: { channel: 'beta', rolloutPercent: 5 } };
const parsed = (bytes, { headers }) => (headers['content-type'] ? parse : JSON.parse)(String(bytes));
/** What each kind of middleware leaves on a request whose body it has read. */
const PARSERS = {
  none: undefined,
  values: (bytes, request) => ({ body: parsed(bytes, request) }),
  text: (bytes) => ({ body: String(bytes) }),
  bytes: (bytes) => ({ body: bytes }),
  'values and bytes': (bytes) => ({ body: { stale: true }, rawBody: bytes }),
};

async function behind(parser) {
  const engine = openEngine();
  // As a host hands on the user that its middleware has found.
  const user = new AsyncLocalStorage();
  const { inbox, errors } = mount(engine, { authenticate: () => user.getStore(), drive: false });
  const handler = toNodeHandler(inbox);
  const server = createServer(async (request, response) => {
    if (parser) Object.assign(request, parser(Buffer.concat(await request.toArray()), request));
    await user.run({ name: 'dana' }, handler, request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const [{ id }] = (await engine.start(release, { version: '2' })).requests;
  const post = (path, body) =>
    fetch(`http://127.0.0.1:${server.address().port}${path}/${id}/answer`, {
      method: 'POST',
      body,
      redirect: 'manual',
    });
  return {
    errors,
    answers: async () => (await engine.request(id)).answers,
    call: (text) => post('/api/requests', Buffer.from(text)),
    submit: (fields) => post('/requests', new URLSearchParams(fields)),
  };
}

test.each(Object.entries(PARSERS))(
  'a call and a form arrive whole behind a parser that leaves %s',
  async (_, parser) => {
    const [api, page] = [await behind(parser), await behind(parser)];
    expect((await api.call(JSON.stringify(YES, null, 4))).status).toBe(200);
    expect(await api.answers()).toMatchObject([YES]);
    expect((await page.submit({ decision: 'refuse', target: 'plan', note: 'a+b & c\r\nü' })).status).toBe(303);
    expect(await page.answers()).toMatchObject([{ approved: false, target: 'plan', note: 'a+b & c\nü' }]);
  },
);

test.each(['1234567890123456789', '1e999'])('%s, which a parser has changed, is refused', async (number) => {
  const { call, answers } = await behind(PARSERS.values);
  const response = await call(`{ "approved": true, "form": { "account": ${number} } }`);
  expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining('"account"')]);
  expect(await answers()).toEqual([]);
});

test('a body that was read and not kept is reported to the host', async () => {
  const { call, errors } = await behind(() => ({}));
  expect((await call(JSON.stringify(YES))).status).toBe(500);
  expect(errors).toMatchObject([{ message: expect.stringContaining('mount the inbox before it') }]);
});
