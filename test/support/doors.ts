import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished } from 'vitest';
import { sendWebhooks } from '../../runtime/inbox/index.js';
import { eventually } from './cli.js';
import { mount, openEngine, startReceiver } from './inbox.js';

/** What the starter reads on a page. Tags are dropped, and entities that a command may hold are decoded. */
export async function pageOf(engine, path, name = 'sam') {
  const { text } = await mount(engine, { drive: false }).as(name).get(path);
  const main = /<main.*<\/main>/s.exec(text)[0].replace(/<[^>]*>/g, '');
  return main.replaceAll('&#39;', "'").replaceAll('&quot;', '"').replaceAll('&lt;', '<').replaceAll('&gt;', '>');
}

/** Compiling the schemas of the API takes far longer than a test, so each document is compiled once. */
const validators = new Map();

function validatorOf(document) {
  if (!validators.has(document))
    validators.set(document, new Ajv2020({ strict: false }).addSchema(JSON.parse(document), 'api'));
  return validators.get(document);
}

/** Tries every door to run `r` as someone who is not its starter, and holds each API result against its schema. */
export async function expectNoLeak(engine, name = 'outsider') {
  const { as, errors } = mount(engine, { drive: false });
  const events = await engine.events('r');
  const ajv = validatorOf((await as(name).get('/api/openapi.json')).text);
  const calls = {
    '/api/runs': 'RunPage',
    '/api/runs/r': 'Run',
    '/api/runs/r/events': 'EventPage',
    '/api/requests?all=true': 'RequestPage',
  };
  const paths = [
    ...['/?all=true', '/runs', '/runs/r', '/runs/r/json', ...Object.keys(calls)],
    ...events.flatMap(({ seq }) => [`/runs/r?at=${seq}`, `/runs/r/events/${seq}`]),
    ...(await engine.get('r')).nodes.map(({ label }) => `/runs/r?node=${label}&item=1`),
    ...events.flatMap(({ requestId }) => (requestId ? [`/requests/${requestId}`, `/api/requests/${requestId}`] : [])),
  ];
  for (const path of paths) {
    const { status, text } = await as(name).get(path);
    expect([path, status, /SECRET.*/.exec(text)?.[0]]).toEqual([path, 200, undefined]);
  }
  for (const [path, schema] of Object.entries(calls)) {
    for (const person of [name, 'sam'])
      expect(
        ajv.validate(`api#/components/schemas/${schema}`, (await as(person).get(path)).json) || ajv.errorsText(),
      ).toBe(true);
  }
  expect(errors).toEqual([]);
}

/** Starts run `r` as sam, with a receiver of its webhooks. */
export async function started(flow, db = ':memory:', input = { text: 'SECRET-input' }) {
  const engine = openEngine([flow], db);
  const receiver = await startReceiver();
  const secret = `whsec_${'a'.repeat(44)}`;
  const sender = await sendWebhooks({
    engine,
    url: receiver.url,
    secret,
    inboxUrl: 'http://localhost',
    db: ':memory:',
  });
  onTestFinished(sender.stop);
  const run = await engine.start(flow, input, { id: 'r', by: 'sam' });
  const heard = async (type) => {
    const find = () => receiver.accepted.find(({ message }) => message.type === type);
    await eventually(() => expect(find()).toBeDefined());
    expect(receiver.accepted.map(({ body }) => body).join()).not.toContain('SECRET');
    return find().message.data;
  };
  return { engine, run, heard, receiver };
}
