import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../../cli/serving/listen.js';
import { step } from '../../../compiler/dsl/index.js';
import { createInbox, openTokens } from '../../../runtime/inbox/index.js';
import { eventually } from '../../support/cli.js';
import { ask, flow } from '../../support/flows.js';
import { openEngine } from '../../support/inbox.js';

const talking = flow([ask('review'), step('talk')], { talk: ({ emit }) => emit('two\nlines') });

async function served() {
  const [engine, tokens, stopping] = [openEngine([talking]), await openTokens(':memory:'), new AbortController()];
  const errors = [];
  const options = { engine, authenticate: tokens, signal: stopping.signal, onError: (error) => errors.push(error) };
  const { url, close } = await listen('127.0.0.1', 0, () => createInbox(options));
  onTestFinished(async () => {
    stopping.abort();
    await close().then(() => tokens.close());
    expect(errors).toEqual([]);
  });
  const { token } = await tokens.create({ name: 'sam' });
  const { requests } = await engine.start(talking, {}, { id: 'r', by: 'sam' });
  const watch = vi.spyOn(engine, 'watch');
  return {
    ...{ engine, tokens, stopping },
    open: ({ headers, ...init } = {}) =>
      fetch(`${url}api/runs/r/stream`, { ...init, headers: { authorization: `Bearer ${token}`, ...headers } }),
    finish: () => engine.answer(requests[0].id, { by: 'dana', approved: true }).then(() => engine.resume('r')),
    isWatching: () => !watch.mock.lastCall[1].signal.aborted,
  };
}

const messagesOf = async (response) =>
  [...(await response.text()).matchAll(/^data: (.*)(?:\nid: (\d+))?/gm)].map(([, data, id]) => ({
    id,
    ...JSON.parse(data),
  }));

test('it gives the log and the chunks in order, resumes by Last-Event-ID, and says when no more will come', async () => {
  const { engine, open, finish } = await served();
  const response = await open();
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  await finish();
  const messages = await messagesOf(response);
  const log = (await engine.events('r')).map((event) => ({ id: String(event.seq), ...event }));
  const chunk = { type: 'chunk', runId: 'r', label: 'talk', round: 1, attempt: 1, chunk: 'two\nlines' };
  expect(messages).toEqual(log.toSpliced(-2, 0, chunk));
  const after = (id) => open({ headers: { 'last-event-id': id } });
  expect(await messagesOf(await after('2'))).toEqual(log.slice(2));
  expect([(await after(String(log.length))).status, (await after('x')).status]).toEqual([204, 400]);
});

test('it stops watching when the client leaves, and after a HEAD', async () => {
  const { open, isWatching } = await served();
  const leaving = new AbortController();
  await open({ signal: leaving.signal });
  expect(isWatching()).toBe(true);
  leaving.abort();
  await eventually(() => expect(isWatching()).toBe(false));
  expect([(await open({ method: 'HEAD' })).status, isWatching()]).toEqual([200, false]);
});

test.each(['quiet', 'busy'])('a %s stream ends when its token is revoked, and sends no more', async (kind) => {
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const { tokens, open, finish } = await served();
  const response = await open();
  await tokens.revoke('sam');
  vi.advanceTimersByTime(kind === 'quiet' ? 5000 : 1000);
  if (kind === 'busy') await finish();
  expect((await messagesOf(response)).map(({ type }) => type)).not.toContain('request-answered');
  expect((await open()).status).toBe(401);
});

test.each(['server', 'engine'])('it ends when the %s shuts down', async (what) => {
  const { engine, stopping, open, isWatching } = await served();
  const response = await open();
  await (what === 'server' ? stopping.abort() : engine.close());
  await response.text();
  await eventually(() => expect(isWatching()).toBe(false));
});
