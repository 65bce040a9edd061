import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { importModule } from '../../../dist/compiler/index.js';
import { createInbox } from '../../../dist/runtime/inbox/index.js';
import { createEngine } from '../../../dist/runtime/index.js';

const LISTED = 26;
/** More than the replicas that an engine keeps of short runs. */
const OTHERS = 200;

const ids = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}-${index}`);

export async function open({ db, rounds }) {
  const workflow = (await importModule(resolve('edited.handlers.ts'))).default;
  const engine = createEngine({ workflows: [workflow], db });
  const inbox = createInbox({ engine, authenticate: () => ({ name: 'dana' }), basePath: '/' });

  /** In CPU time, since no page waits for a disk. */
  async function timed(path) {
    const began = process.cpuUsage();
    const page = await (await inbox(new Request(`http://localhost${path}`))).text();
    const { user, system } = process.cpuUsage(began);
    assert(page.includes(`Round ${rounds}<`) && page.includes(path === '/' ? 'old-24' : 'What changed'));
    return (user + system) / 1000;
  }

  async function median(path, times, between) {
    const taken = [];
    for (let time = 0; time < times; time++) {
      await between?.();
      taken.push(await timed(path));
    }
    return taken.sort((left, right) => left - right)[times >> 1];
  }

  return {
    close: () => engine.close(),

    async fill() {
      const age = async (id) => {
        let run = await engine.start(workflow, {}, { id });
        for (let round = 1; round < rounds; round++) {
          await engine.answer(run.requests[0].id, { by: 'dana', approved: false, note: `Not yet, in round ${round}.` });
          run = await engine.resume(id);
        }
      };
      await Promise.all(ids('old', LISTED).map(age));
      await Promise.all(ids('other', OTHERS).map((id) => engine.start(workflow, {}, { id })));
      return {};
    },

    async pages() {
      const first = await timed('/');
      const request = `/requests/${(await engine.get('old-0')).requests[0].id}`;
      // Between two pages, a busy engine reads other runs.
      const busy = () => Promise.all(ids('other', OTHERS).map((id) => engine.get(id)));
      for (const path of ['/', request]) await median(path, 100);
      return {
        'CPU ms, first list': first,
        'CPU ms, list': await median('/', 101),
        'CPU ms, request': await median(request, 101),
        'CPU ms, busy list': await median('/', 11, busy),
        'CPU ms, busy request': await median(request, 11, busy),
      };
    },
  };
}
