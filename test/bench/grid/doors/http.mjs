import assert from 'node:assert/strict';
import { createClient } from '../../../../dist/runtime/client/index.js';
import { openTokens } from '../../../../dist/runtime/inbox/index.js';
import { CLI } from '../../projects.mjs';
import { timeAct } from '../features/index.mjs';
import { startMetered } from './metered.mjs';

async function createTokens(db, people) {
  const tokens = await openTokens(db);
  const made = new Map();
  for (const name of new Set(people)) {
    const rights = name === 'sam' ? { admin: true, operator: true } : { groups: ['staff'] };
    made.set(name, (await tokens.create({ name, ...rights })).token);
  }
  await tokens.close();
  return made;
}

/** The server goes on printing a log, which is read and dropped. */
function addressFrom(stdout) {
  return new Promise((resolve) => {
    let greeting = '';
    stdout.on('data', function read(chunk) {
      greeting += chunk;
      const [url] = greeting.match(/http:\/\/127\.0\.0\.1:\d+(?=\/)/) ?? [];
      if (!url) return;
      stdout.off('data', read).resume();
      resolve(url);
    });
  });
}

async function everyPage(read, take) {
  const taken = [];
  let after;
  do {
    const page = await read({ after });
    taken.push(...take(page));
    after = page.next;
  } while (after !== null);
  return taken;
}

/** Without this header each answer and message returns the whole run, which costs as much as all its items. */
const minimal = (url, init) => fetch(url, { ...init, headers: { ...init.headers, prefer: 'return=minimal' } });

function callsOf(url, tokens, signal) {
  const as = (name) => createClient({ url, token: tokens.get(name), fetch: minimal });
  const sam = as('sam');
  return {
    start: (name, input, id) => sam.start(name, input, { id }),
    answer: (id, { by, ...answer }) => as(by).answer(id, answer),
    send: (runId, label, value, key) => sam.send(runId, label, value, { key }),
    async finish(runId) {
      for await (const update of sam.watch(runId, { signal })) assert(update.type);
    },
    runs: async () => (await everyPage(sam.runs, ({ runs }) => runs.map(({ id }) => id))).join(),
    pending: async (person) => (await as(person).requests()).requests.map(({ runId }) => runId).join(),
    request: async (id) => JSON.stringify(await sam.request(id)),
    async timeline(runId) {
      const read = (page) => sam.events(runId, page);
      return JSON.stringify(await everyPage(read, ({ events }) => events));
    },
    async page(path, person = 'sam') {
      const response = await fetch(url + path, { headers: { authorization: `Bearer ${tokens.get(person)}` } });
      assert.equal(response.status, 200);
      return response.text();
    },
  };
}

/** `remand serve` and `remand/client`, over loopback. The memory and the profile are the server's. */
export const http = {
  lacks: { migrate: 'the API has no migrate', diff: 'the API has no diff', audit: 'the API has no export' },

  async open({ place, app, people, signal }) {
    const tokens = await createTokens(place.tokens, ['sam', 'dana', ...people]);
    const words = ['serve', '--port', '0', '--app', app, ...place.flags];
    const server = startMetered(CLI, words, { cwd: place.folder, signal });
    const calls = callsOf(await server.unlessExited(addressFrom(server.stdout)), tokens, signal);
    return { measure: (trial, profile) => server.measure(() => timeAct(calls, trial), profile), close: server.close };
  },
};
