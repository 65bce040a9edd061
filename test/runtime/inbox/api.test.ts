import { Ajv2020 } from 'ajv/dist/2020.js';
import { Hono } from 'hono';
import { expect, test } from 'vitest';
import { apiRoutes } from '../../../runtime/inbox/api/routes.js';
import { createInbox } from '../../../runtime/inbox/index.js';
import { RemandError } from '../../../runtime/index.js';
import { eventually } from '../../support/cli.js';
import { incident, mount, openEngine, release } from '../../support/inbox.js';
import { logged } from '../conformance/play.js';

const YES = { approved: true, form: { channel: 'beta', rolloutPercent: 5 } };

async function paused(options = {}) {
  const engine = openEngine();
  const run = await engine.start(release, { version: '2.0.0' }, { by: 'sam' });
  const { id } = run.requests[0];
  return { engine, run, id, path: `/api/requests/${id}`, ...mount(engine, options) };
}

test('an answer is given as the caller, gets the run moving, and is harmless to repeat', async () => {
  const { engine, run, path, as, errors } = await paused();
  const lee = as('lee', { groups: ['maintainers'] });
  expect((await lee.get('/api/requests')).json).toMatchObject({ requests: [{ label: 'approve' }], next: null });
  expect((await as('lee').get('/api/requests')).json.requests).toEqual([]);
  expect((await lee.post(`${path}/answer`, YES)).status).toBe(200);
  await eventually(async () => expect((await engine.get(run.id)).status).toBe('passed'));
  expect((await lee.post(`${path}/answer`, YES)).json.status).toBe('passed');
  expect((await engine.get(run.id)).outputs.approve.approvals).toMatchObject([{ by: 'lee' }]);

  const lost = await as('dana').post(`${path}/answer`, { approved: false, note: 'wait' });
  expect(lost).toMatchObject({
    status: 409,
    json: { error: { code: 'request-closed', request: { answers: [{ by: 'lee' }] } } },
  });
  expect(errors).toEqual([]);
});

test('what may not be answered leaves the request open, and says why', async () => {
  const { engine, id, path, as, inbox } = await paused();
  const refusal = async (caller, body) => {
    const { status, json } = await caller.post(`${path}/answer`, body);
    return [status, json.error.code, ...(json.error.issues ?? []).map((issue) => issue.path).filter(Boolean)].join(' ');
  };
  expect(await refusal(as(undefined), YES)).toBe('401 unauthenticated');
  expect(await refusal(as('sam'), YES)).toBe('403 not-approver');
  expect(await refusal(as('root', { admin: true }), YES)).toBe('403 not-approver');
  expect(await refusal(as('sam'), { ...YES, by: 'dana' })).toBe('422 answer-invalid');
  expect(await refusal(as('sam'), { ...YES, groups: ['maintainers'] })).toBe('422 answer-invalid');
  expect(await refusal(as('dana'), { approved: 'no' })).toBe('422 answer-invalid approved');
  expect(await refusal(as('dana'), { approved: false })).toBe('422 answer-invalid note');
  expect(await refusal(as('dana'), { approved: true, form: { channel: 'beta' } })).toBe(
    '422 answer-invalid form.rolloutPercent',
  );
  expect(await refusal(as('dana'), null)).toBe('422 answer-invalid');
  expect((await as('dana').get(`${path}/answer`, { method: 'POST', body: '{' })).json.error.code).toBe('body-invalid');

  let mebibytes = 0;
  const body = new ReadableStream({
    pull: (stream) => (++mebibytes > 100 ? stream.close() : stream.enqueue(new Uint8Array(2 ** 20))),
  });
  const headers = { 'x-identity': '{"name":"dana"}' };
  const response = await inbox(
    new Request(`http://localhost${path}/answer`, { method: 'POST', headers, body, duplex: 'half' }),
  );
  expect(response.status).toBe(413);
  expect(mebibytes).toBeLessThan(25);
  expect((await engine.request(id)).state).toBe('pending');
});

test('the log has the way in, which no caller can choose, and everyone whom the inbox turned away', async () => {
  const { engine, run, id, path, as } = await paused();
  expect((await as('dana').post(`${path}/answer`, { ...YES, via: 'cli' })).status).toBe(422);
  const form = { decision: 'approve', formDigest: 'as it was shown to someone else', via: 'cli' };
  for (const _again of [1, 2]) {
    expect((await as('eve').post(`${path}/answer`, YES)).status).toBe(403);
    expect((await as('max').post(`${path}/claim`, {})).status).toBe(403);
    expect((await as('ida').submit(`/requests/${id}/answer`, form)).status).toBe(403);
  }
  await as('lee', { groups: ['maintainers', 'chess'] }).post(`${path}/answer?via=cli`, YES);
  expect((await as('zoe').post(`${path}/answer`, YES)).status).toBe(403);

  const barred = ['eve', 'max', 'ida', 'zoe'].map((by) => ({ by, via: 'host', why: 'not-listed' }));
  expect(await logged(engine, run.id, 'answer-barred')).toMatchObject(barred);
  expect((await engine.request(id)).answers).toMatchObject([{ by: 'lee', groups: ['maintainers'], via: 'host' }]);
  const { events } = (await as('eve').get(`/api/runs/${run.id}/events`)).json;
  expect(events.filter(({ type }) => type === 'answer-barred')).toMatchObject(barred);
  expect(events.filter(({ groups }) => groups)).toEqual([]);
});

test('a foreign host and a cross-site POST are refused, and a proxy of our own is not', async () => {
  const { engine, id, path, as } = await paused({ origin: 'https://ops.example.com' });
  const dana = as('dana');
  for (const headers of [
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
    { origin: 'http://localhost:81' },
    { origin: 'null' },
  ]) {
    expect((await dana.post(`${path}/answer`, YES, headers)).json.error.code).toBe('cross-site');
    expect((await dana.submit(`/requests/${id}/answer`, { decision: 'refuse', note: 'x' }, headers)).status).toBe(403);
  }
  for (const host of ['other.example.com', 'localhost.example.com', '127.0.0.1.example.com']) {
    expect((await dana.get(`http://${host}${path}`)).json.error.code).toBe('host-foreign');
    expect((await dana.get(path, { headers: { host } })).json.error.code).toBe('host-foreign');
  }
  expect((await engine.request(id)).state).toBe('pending');
  expect(
    (await dana.post(`http://ops.example.com${path}/answer`, YES, { origin: 'https://ops.example.com' })).status,
  ).toBe(200);
});

test('a claim keeps other answers out until it is released', async () => {
  const { id, path, as } = await paused();
  expect((await as('sam').post(`${path}/claim`, {})).status).toBe(403);
  expect((await as('dana').post(`${path}/claim`, { for: '5' })).json.error.issues[0].path).toBe('for');
  const router = as('router', { admin: true });
  const { token } = (await router.post(`${path}/claim`, { for: '1h' })).json;
  expect((await as('dana').post(`${path}/answer`, YES)).json.error.code).toBe('request-claimed');
  expect((await as('dana').get(`/requests/${id}`)).text).toContain('has claimed this');
  expect((await router.post(`${path}/release`, { claim: token })).status).toBe(204);
  const claim = (await as('dana').post(`${path}/claim`)).json.token;
  expect((await as('dana').post(`${path}/answer`, { ...YES, claim })).status).toBe(200);
});

test('pages of requests, runs and events hold each item once', async () => {
  const engine = openEngine();
  for (let index = 0; index < 27; index++) await engine.start(release, { version: '1' }, { id: `r&${index}` });
  const dana = mount(engine).as('dana');
  const walk = async (path, name) => {
    const items = [];
    for (let after = ''; after !== null; ) {
      const { json } = await dana.get(`${path}?limit=3${after && `&after=${encodeURIComponent(after)}`}`);
      items.push(...json[name].map(({ id, seq }) => id ?? seq));
      after = json.next;
    }
    return items;
  };
  expect(await walk('/api/requests', 'requests')).toEqual((await engine.requests()).map(({ id }) => id));
  expect(await walk('/api/runs', 'runs')).toEqual((await engine.runs()).map(({ id }) => id));
  expect(await walk('/api/runs/r%260/events', 'events')).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  for (const path of ['/', '/runs']) {
    const first = (await dana.get(path)).text;
    const second = (await dana.get(/rel="next" href="(.*?)"/.exec(first)[1])).text;
    expect([first, second].map((text) => text.match(/<li>/g).length)).toEqual([25, 2]);
  }
  for (const query of ['limit=0', 'limit=501', 'for=sam'])
    expect((await dana.get(`/api/requests?${query}`)).status).toBe(400);
});

test('the OpenAPI document names every route, and describes what they return', async () => {
  const { engine, run, path, as } = await paused();
  await engine.start(incident, { about: { nested: [1, null] } }, { by: 'sam' });
  const document = (await as('dana').get('/api/openapi.json')).json;
  const described = Object.entries(document.paths).flatMap(([name, item]) =>
    Object.keys(item).map((method) => `${method} ${name}`),
  );
  const routed = apiRoutes().routes.map(
    (route) => `${route.method.toLowerCase()} ${route.path.replace(':id', '{id}')}`,
  );
  expect(['get /openapi.json', ...described]).toEqual(routed);

  const ajv = new Ajv2020({ strict: false }).addSchema(document, 'api');
  const fits = (name, json) => ajv.validate(`api#/components/schemas/${name}`, json) || ajv.errorsText();
  const samples = {
    Identity: '/api/me',
    WorkflowList: '/api/me/workflows',
    RequestPage: '/api/requests?all=true',
    Request: path,
    RunPage: '/api/runs',
    Run: `/api/runs/${run.id}`,
    EventPage: `/api/runs/${run.id}/events`,
    Error: '/api/runs/none',
  };
  for (const [name, address] of Object.entries(samples)) {
    for (const person of ['sam', 'outsider']) expect(fits(name, (await as(person).get(address)).json), name).toBe(true);
    expect(fits(name, {})).not.toBe(true);
  }
});

test.each(['keeps', 'strips'])('under a router that %s the path, every link works for any run id', async (mode) => {
  const engine = openEngine();
  const ids = ['.', '..', '~.', 'a/b?c#d', '100%', '%2F', 'ünï 😀', 'a\\b'];
  for (const id of ids) await engine.start(release, { version: '1' }, { id });
  const inbox = createInbox({ engine, basePath: '/ops/approvals/', authenticate: () => ({ name: 'dana' }) });
  const app = new Hono().mount('/ops/approvals', inbox, mode === 'keeps' ? { replaceRequest: false } : {});
  expect((await app.request('/ops/approvals')).status).toBe(200);
  const list = await (await app.request('/ops/approvals/runs')).text();
  const found = [];
  for (const [, address] of list.matchAll(/href="(\/ops\/approvals\/runs\/.*?)"/g)) {
    found.unshift((await (await app.request(`${address}/json`)).json()).id);
  }
  expect(found).toEqual(ids);
});

test('an unconfirmed answer comes back to be sent again, and a failure of the host tells the person nothing', async () => {
  const { engine, id, path } = await paused();
  const answer = engine.answer.bind(engine);
  engine.answer = async (...given) => {
    await answer(...given);
    engine.answer = answer;
    throw new RemandError('outcome-unknown', 'no word from /secret/place');
  };
  const { as, errors } = mount(engine, { drive: false });
  const fields = { decision: 'refuse', note: 'my long note' };
  const first = await as('dana').submit(`/requests/${id}/answer`, fields);
  expect(first.status).toBe(504);
  expect(first.text).toMatch(/safe to send it again.*my long note<\/textarea>/s);
  expect(first.text).not.toContain('/secret/place');
  expect((await as('dana').submit(`/requests/${id}/answer`, fields)).status).toBe(303);
  expect((await engine.request(id)).answers).toHaveLength(1);

  expect((await as('@maintainers').get(path)).status).toBe(500);
  expect(errors.at(-1).message).toContain('authenticate must give');
  expect(() => createInbox({ engine })).toThrow('authenticate: expected a function');
});
