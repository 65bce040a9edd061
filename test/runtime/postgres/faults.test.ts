import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { isStoreFailure } from '../../../runtime/engine/store.js';
import { groupBy } from '../../../schemas/values/group-by.js';
import { ask, flow, text } from '../../support/flows.js';
import { no, yes } from '../conformance/play.js';
import { Dice } from '../simulation/dice.js';
import { Stage } from '../sqlite/stage.js';
import { openProxy } from './proxy.js';
import { actorOn, openDatabase, openEngine, ownServer } from './server.js';

const RUNS = 1000;
const FAULTS = 'kill cut freeze cut crash kill cut kill crash cut freeze kill cut crash cut kill'.split(' ');
const STEPS = [
  step('write', text),
  step('left'),
  step('right', { needs: ['write'] }),
  ask('review', { target: 'write', maxKickbacks: 1 }),
  step('pay', { irreversible: true }),
  step('report'),
];

/** Repeats a call for as long as the store fails it. */
async function insisting(call) {
  for (;;) {
    try {
      return await call();
    } catch (thrown) {
      if (!isStoreFailure(thrown)) throw thrown;
      await sleep(100);
    }
  }
}

test('three workers finish 1,000 runs through kills, freezes, cut connections and crashes of the server', async () => {
  const server = await ownServer();
  const proxy = await openProxy(server.url);
  const database = openDatabase(server.url);
  const stage = new Stage(STEPS);
  const workflow = flow(STEPS);
  const dice = new Dice(1);
  const engine = await openEngine({ connectionString: proxy.url });

  const hire = async () => {
    const worker = await actorOn(stage, proxy.url);
    await worker.call('work');
    return worker;
  };
  const workers = await Promise.all([hire(), hire(), hire()]);
  const leasesOf = ({ pid }) => database.query('SELECT FROM store.runs WHERE owner LIKE $1', `%-${pid}-%`);
  const faults = {
    cut: proxy.cut,
    crash: () => server.crash().then(server.start),
    async kill(place) {
      await workers[place].kill();
      workers[place] = await hire();
    },
    async freeze(place) {
      workers[place].signal('SIGSTOP');
      while ((await leasesOf(workers[place])).length > 0) await sleep(100);
      workers[place].signal('SIGCONT');
    },
  };

  // Each fault strikes while a share of the runs is under way.
  let started = 0;
  const disturb = async () => {
    for (const [position, fault] of FAULTS.entries()) {
      const starts = [];
      while (started < (RUNS * (position + 1)) / FAULTS.length) {
        const options = { id: `run-${started++}`, drive: false };
        starts.push(insisting(() => engine.start(workflow, {}, options)));
      }
      const calls = stage.effects().length + 20 + dice.below(120);
      while (stage.effects().length < calls) await sleep(10);
      const busiest = workers.findIndex(({ pid }) => pid === stage.effects().at(-1).pid);
      await faults[fault](Math.max(busiest, 0));
      await Promise.all(starts);
    }
  };

  // It knows of runs only through `changes`, so one that was missed would never be answered, or never be seen to end.
  const acknowledged = [];
  const ended = new Map();
  let { cursor } = await engine.changes();
  const attend = async (runId) => {
    const run = await insisting(() => engine.get(runId));
    if (run.status === 'passed' || run.status === 'failed') ended.set(runId, run);
    for (const { id, round } of run.requests) {
      await insisting(() => engine.answer(id, round === 1 ? no('again') : yes()));
      acknowledged.push(id);
    }
  };
  const follow = async () => {
    while (ended.size < RUNS) {
      const page = await insisting(() => engine.changes(cursor));
      ({ cursor } = page);
      await Promise.all([...page.runIds.map(attend), sleep(20)]);
    }
  };
  await Promise.all([disturb(), follow()]);
  await Promise.all(workers.map((worker) => worker.call('close')));

  const effects = new Map(groupBy(stage.effects(), ({ runId }) => runId).map((ofRun) => [ofRun[0].runId, ofRun]));
  const logs = await Promise.all([...ended.keys()].map((runId) => engine.events(runId)));
  const ofType = (events, type) => events.filter((event) => event.type === type);
  for (const events of logs) {
    const { id, status, failures } = await engine.get(events[0].runId);
    const isPay = ({ label }) => label === 'pay';
    if (status !== 'passed') expect(failures).toMatchObject([{ code: 'interrupted', label: 'pay' }]);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    expect(ofType(events, 'kickback')).toHaveLength(1);
    expect(ofType(events, 'node-started').filter(isPay)).toHaveLength(1);
    expect(effects.get(id).filter(isPay).length).toBeOneOf(status === 'passed' ? [1] : [0, 1]);
  }
  const answered = ofType(logs.flat(), 'request-answered').map(({ requestId }) => requestId);
  expect(answered.sort()).toEqual(acknowledged.sort());
  expect(answered).toHaveLength(2 * RUNS);
  expect(ofType(logs.flat(), 'node-interrupted').length).toBeGreaterThan(0);
  expect([...ended.values()].filter(({ status }) => status === 'passed').length).toBeGreaterThan(RUNS / 2);
}, 900_000);
