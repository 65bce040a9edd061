import { Hono } from 'hono';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createInbox, openTokens } from '../../../runtime/inbox/index.js';
import { createEngine } from '../../../runtime/index.js';
import { order } from '../../support/operations.js';

// Every route against every role: the table of docs/inbox.md. A new route needs a row in ROUTES.

const ROLES = {
  stranger: undefined,
  outsider: { name: 'cy' },
  approver: { name: 'dana' },
  /** Has handed their seat to the delegate. */
  away: { name: 'ana' },
  delegate: { name: 'lee', groups: ['legal'] },
  /** Started the run, and is not among its `starters`. */
  starter: { name: 'sam' },
  sales: { name: 'stu', groups: ['sales'] },
  sender: { name: 'bank' },
  admin: { name: 'root', admin: true },
  operator: { name: 'otto', operator: true },
};
const ANYONE = Object.keys(ROLES);
const SIGNED_IN = ANYONE.filter((role) => role !== 'stranger');
const READS_RUN = ['starter', 'admin'];
const READS_REQUEST = ['approver', 'away', 'delegate', ...READS_RUN];
const ANSWERS = ['approver', 'delegate'];
const DELEGATES = ['approver', 'away', 'delegate', 'operator'];
const STARTS = ['sales', 'operator'];
const SENDS = ['sender', 'operator'];
const CANCELS = ['starter', 'operator'];
const OPERATES = ['operator'];

const reads = { may: SIGNED_IN };
const form = (fields) => () => new URLSearchParams(fields);
const json = (body) => () => JSON.stringify(body);
const seat = (role) => ({ to: 'max', ...(role === 'operator' && { from: 'dana' }) });

/**
 * `may` lists the roles that are not refused, and `body` makes what they send. `acts` says that they change a run by it.
 * The rest get 403, or `refusal`. `label`, `seq` and `number` fill the path, and `query` follows it. `trouble` is the
 * input of the run, and with `isOver` the run has been cancelled.
 */
const ROUTES = {
  'GET /sign-in': { may: ANYONE },
  'POST /sign-in': { may: SIGNED_IN, body: ({ token = '' }) => new URLSearchParams({ token }) },
  'POST /sign-out': { may: ANYONE },

  'GET /api/openapi.json': reads,
  'GET /api/me': reads,
  'GET /api/me/workflows': reads,
  'GET /api/requests': { ...reads, query: '?all=true' },
  'GET /api/requests/:id': reads,
  'POST /api/requests/:id/answer': { may: ANSWERS, acts: true, body: json({ approved: true }) },
  'POST /api/requests/:id/claim': { may: [...ANSWERS, 'admin'], acts: true },
  // The token of the claim is what gives the right.
  'POST /api/requests/:id/release': {
    may: SIGNED_IN,
    acts: true,
    body: async ({ requestId }) => JSON.stringify({ claim: (await engine.claim(requestId, { by: 'dana' })).token }),
  },
  'POST /api/requests/:id/delegate': { may: DELEGATES, acts: true, body: ({ role }) => JSON.stringify(seat(role)) },
  'GET /api/runs': reads,
  'POST /api/runs': { may: STARTS, acts: true, body: json({ workflow: 'order', input: { customer: 'Acme' } }) },
  'GET /api/runs/:id': reads,
  'GET /api/runs/:id/events': reads,
  'GET /api/runs/:id/stream': { may: READS_RUN, isOver: true },
  'POST /api/runs/:id/send': { may: SENDS, acts: true, body: json({ label: 'paid', value: { amount: 5 } }) },
  'POST /api/runs/:id/cancel': { may: CANCELS, acts: true },
  'POST /api/runs/:id/retry': { may: OPERATES, acts: true, trouble: 'crash' },
  'POST /api/runs/:id/resolve': {
    may: OPERATES,
    acts: true,
    trouble: 'doubt',
    body: json({ label: 'book', done: false }),
  },

  'GET /': { ...reads, query: '?all=true' },
  'GET /requests/:id': reads,
  'GET /requests/:id/json': reads,
  'GET /requests/:id/files/:number': { may: READS_REQUEST, number: 1, refusal: 404 },
  'GET /requests/:id/together': { ...reads, query: '?all=true' },
  'POST /requests/:id/together': {
    may: ANSWERS,
    acts: true,
    body: ({ requestId }) => new URLSearchParams({ request: requestId }),
  },
  'GET /requests/:id/answer': reads,
  'POST /requests/:id/answer': { may: ANSWERS, acts: true, body: form({ decision: 'approve' }) },
  'GET /requests/:id/draft': reads,
  'POST /requests/:id/draft': { ...reads, body: form({ decision: 'approve' }) },
  'GET /requests/:id/delegate': { may: DELEGATES },
  'POST /requests/:id/delegate': { may: DELEGATES, acts: true, body: ({ role }) => new URLSearchParams(seat(role)) },
  'GET /runs': reads,
  'GET /runs/:id': reads,
  'GET /runs/:id/json': reads,
  'GET /runs/:id/stream': { may: READS_RUN, isOver: true },
  'GET /runs/:id/events/:seq': { ...reads, seq: 1 },
  'GET /new-run': reads,
  'GET /new-run/:id': { may: STARTS },
  'POST /new-run/:id': { may: STARTS, acts: true, body: form({ 'input.customer': 'Acme' }) },
  'GET /runs/:id/send/:label': { may: SENDS, label: 'paid' },
  'POST /runs/:id/send/:label': { may: SENDS, acts: true, label: 'paid', body: form({ 'message.amount': '5' }) },
  'GET /runs/:id/cancel': { may: CANCELS },
  'POST /runs/:id/cancel': { may: CANCELS, acts: true },
  'GET /runs/:id/retry': { may: OPERATES, trouble: 'crash' },
  'POST /runs/:id/retry': { may: OPERATES, acts: true, trouble: 'crash' },
  'GET /runs/:id/resolve/:label': { may: OPERATES, trouble: 'doubt', label: 'book' },
  'POST /runs/:id/resolve/:label': {
    may: OPERATES,
    acts: true,
    trouble: 'doubt',
    label: 'book',
    body: form({ done: 'false' }),
  },
};

let [engine, tokens, inbox, routed] = [];
const [secrets, errors, written] = [{}, [], []];

beforeAll(async () => {
  engine = createEngine({ workflows: [order], db: ':memory:', onEvent: ({ type }) => written.push(type) });
  tokens = await openTokens(':memory:');
  for (const role of SIGNED_IN) secrets[role] = (await tokens.create(ROLES[role])).token;
  // The last app to be given routes is the inbox's own, which has them all.
  const route = vi.spyOn(Hono.prototype, 'route');
  inbox = createInbox({
    engine,
    authenticate: tokens,
    basePath: '/',
    drive: false,
    onError: (error) => errors.push(error),
  });
  routed = route.mock.contexts.at(-1).routes.filter(({ method }) => method !== 'ALL');
  route.mockRestore();
});
afterAll(() => Promise.all([engine.close(), tokens.close()]));

async function prepare({ trouble, isOver }) {
  const run = await engine.start(order, { customer: 'SECRET-request', trouble }, { by: 'sam' });
  const requestId = run.requests[0].id;
  await engine.delegate(requestId, { by: 'ana', to: 'lee' });
  if (isOver) await engine.cancel(run.id);
  return { runId: run.id, requestId };
}

test('every route has a row', () => {
  const names = routed.map(({ method, path }) => `${method} ${path.replace(/\{.*?\}/g, '')}`);
  expect([...new Set(names)].sort()).toEqual(Object.keys(ROUTES).sort());
});

test.each(Object.entries(ROUTES))('%s', async (route, row) => {
  const [method, pattern] = route.split(' ');
  const allowed = [];
  let ids = await prepare(row);
  for (const role of ANYONE) {
    const token = secrets[role];
    const id = pattern.includes('/requests/') ? ids.requestId : pattern.includes('/runs/') ? ids.runId : 'order';
    const path = pattern.replace(/:(\w+)/g, (_, name) => (name === 'id' ? id : row[name]));
    const body = await row.body?.({ ...ids, role, token });
    written.length = 0;
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const response = await inbox(new Request(`http://localhost${path}${row.query ?? ''}`, { method, headers, body }));
    const text = await response.text();

    const isAllowed = response.status < 400;
    if (isAllowed) allowed.push(role);
    else expect(response.status, role).toBe(token ? (row.refusal ?? 403) : 401);
    const hasActed = written.some((type) => type !== 'answer-barred');
    expect(hasActed, `whether ${role} changed a run`).toBe(isAllowed && row.acts === true);
    if (!READS_RUN.includes(role)) expect(text.includes('SECRET-run'), `${role} read an output`).toBe(false);
    if (!READS_REQUEST.includes(role)) expect(text.includes('SECRET'), `${role} read a subject`).toBe(false);
    if (hasActed || route.endsWith('/release')) ids = await prepare(row);
  }
  expect(allowed.sort()).toEqual(row.may.toSorted());
  expect(errors).toEqual([]);
});

test('the secrets that the rows look for do reach those who may read them', async () => {
  const { runId } = await prepare({});
  const readers = { 'SECRET-run': [], 'SECRET-request': [] };
  for (const role of SIGNED_IN) {
    const headers = { authorization: `Bearer ${secrets[role]}` };
    const text = await (await inbox(new Request(`http://localhost/api/runs/${runId}`, { headers }))).text();
    for (const [secret, roles] of Object.entries(readers)) if (text.includes(secret)) roles.push(role);
  }
  expect(readers).toEqual({ 'SECRET-run': READS_RUN, 'SECRET-request': READS_REQUEST });
});
