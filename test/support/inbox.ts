import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { approval, check, requireHumanBefore, step, workflow } from '../../compiler/dsl/index.js';
import { createInbox } from '../../runtime/inbox/index.js';
import { createEngine } from '../../runtime/index.js';
import { build } from './build.js';
import { eventually, type Folder } from './cli.js';

/** All people and figures here are made up. */
export const release = build(
  workflow('release', {
    input: z.object({ version: z.string() }),
    steps: [
      step('plan', { output: z.array(z.object({ package: z.string(), from: z.string(), to: z.string() })) }),
      step('draft', { output: z.object({ title: z.string(), notes: z.string() }) }),
      check('test', { target: 'draft', maxKickbacks: 3 }),
      approval('approve', {
        question: 'Publish these release notes?',
        about: ['draft', 'plan'],
        target: ['draft', 'plan'],
        maxKickbacks: 2,
        approvers: ['dana', '@maintainers'],
        timeout: '3d',
        form: z.object({ channel: z.enum(['stable', 'beta']), rolloutPercent: z.int().min(1).max(100) }),
      }),
      step('publish', { irreversible: true }),
    ],
  }),
  {
    plan: ({ input }) => ['core', 'cli'].map((name) => ({ package: name, from: '1.9.4', to: input.version })),
    draft: ({ input, history }) => ({
      title: `Version ${input.version}`,
      notes: `Exports are twice as fast.\n${history.length > 0 ? 'Breaking: Node 18 is no longer supported.\nUpgrade to Node 20 first.' : 'Node 18 is no longer tested.'}\nDates follow the time zone of the account.\n`,
    }),
    test: () => ({ approved: true }),
    publish: () => {},
  },
);

/** Opens a request of each of the other three kinds at once, and an approval that takes two people. */
export const incident = build(
  workflow('incident', {
    input: z.object({ about: z.unknown() }),
    steps: [
      step('remedy', { needs: [] }),
      step('ask', {
        needs: [],
        output: z.string(),
        suspend: { question: 'Which region goes first?', detail: z.unknown(), value: z.string().min(2) },
      }),
      step('diagnose', { needs: [], output: z.unknown() }),
      check('verify', { needs: ['diagnose'], target: 'diagnose', maxKickbacks: 1, onExhausted: 'ask' }),
      approval('notify', { needs: [], question: 'Tell the customers?', final: true, quorum: 2 }),
    ],
    rules: [requireHumanBefore('remedy', { id: 'HITL-01', mode: 'suspend', approvers: ['dana'] })],
  }),
  {
    remedy: () => {},
    ask: ({ input, resumed, suspend }) => resumed ?? suspend(input.about),
    diagnose: ({ input }) => input.about,
    verify: () => ({ approved: false, note: 'The error rate is still above 2%.' }),
  },
);

export function openEngine(workflows = [release, incident], db = ':memory:') {
  const engine = createEngine({ workflows, db });
  onTestFinished(() => engine.close());
  return engine;
}

/** A mounted inbox whose host takes the identity from a header, and calls to it as anyone. */
export function mount(engine, options = {}) {
  const errors = [];
  const authenticate = (request) => JSON.parse(decodeURIComponent(request.headers.get('x-identity') ?? 'null'));
  const onError = (error) => errors.push(error);
  const inbox = createInbox({ engine, authenticate, basePath: '/', onError, ...options });
  const as = (name, more = {}) => {
    const identity = name === undefined ? {} : { 'x-identity': encodeURIComponent(JSON.stringify({ name, ...more })) };
    const send = async (path, init = {}) => {
      const request = new Request(new URL(path, 'http://localhost'), {
        ...init,
        headers: { ...identity, ...init.headers },
      });
      const response = await inbox(request);
      const text = await response.text();
      const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
      return { status: response.status, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
    };
    return {
      get: send,
      post: (path, body, headers = {}) => send(path, { method: 'POST', body: JSON.stringify(body), headers }),
      submit: (path, fields, headers = {}) =>
        send(path, { method: 'POST', body: new URLSearchParams(fields), headers }),
    };
  };
  return { inbox, as, errors };
}

/** A webhook receiver on loopback. Its `mood` gives a status, or a status and headers, and `accepted` holds what it took. */
export async function startReceiver() {
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const delivery = { body, headers: request.headers, message: JSON.parse(body) };
    receiver.attempts.push(delivery);
    const [status, headers] = [await receiver.mood(delivery.message)].flat();
    if (status === 'hang') return;
    if (status < 300) receiver.accepted.push(delivery);
    response.writeHead(status, { location: '/elsewhere', ...headers }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const receiver = {
    url: `http://127.0.0.1:${port}/hook/password`,
    mood: () => 204,
    attempts: [],
    accepted: [],
    down() {
      server.close();
      server.closeAllConnections();
    },
    up: () => once(server.listen(port, '127.0.0.1'), 'listening'),
    /** Delivery is at least once, so this drops repeats as a receiver must. */
    told(runId) {
      const own = receiver.accepted.filter(({ message }) => message.data.runId === runId);
      return [...new Map(own.map(({ headers, message }) => [headers['webhook-id'], message.type])).values()];
    },
  };
  onTestFinished(receiver.down);
  return receiver;
}

/** Starts `remand serve` on a free port. */
export async function serve(project: Folder, ...words: string[]) {
  const process = project.start(['serve', '--port', '0', '--json', ...words]);
  const greeting = await Promise.race([
    eventually(() => JSON.parse(process.output.stdout)),
    process.ended.then(({ stdout }) => JSON.parse(stdout)),
  ]);
  if (greeting.error) throw new Error(greeting.error.message);
  return { ...process, ...greeting };
}
