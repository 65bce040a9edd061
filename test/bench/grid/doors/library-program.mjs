// A user's program, which acts out each trial that it is sent.
import { engineOn, loadDefault } from '../../engines.mjs';
import { timeAct } from '../features/index.mjs';

const [app, options] = process.argv.slice(2);
const { workflows } = await loadDefault(app);
const engine = await engineOn(JSON.parse(options), workflows);
const byName = new Map(workflows.map((workflow) => [workflow.manifest.name, workflow]));

const calls = {
  start: (name, input, id) => engine.start(byName.get(name), input, { id, by: 'sam' }),
  answer: (id, answer) => engine.answer(id, { groups: ['staff'], ...answer }, { drive: true }),
  send: (runId, label, value, key) => engine.send(runId, label, value, { key }),
  migrate: (runId) => engine.migrate(runId, { by: 'sam' }),
  finish: (runId) => engine.resume(runId),
  pending: async (person) =>
    (await engine.requests({ for: person, groups: ['staff'] })).map(({ runId }) => runId).join(),
  request: async (id) => JSON.stringify(await engine.request(id)),
  timeline: async (runId) => JSON.stringify(await engine.events(runId)),
  async runs() {
    const ids = [];
    for (let page = await engine.runs(); page.length > 0; page = await engine.runs({ after: ids.at(-1) })) {
      ids.push(...page.map(({ id }) => id));
    }
    return ids.join();
  },
  async audit() {
    const ids = [];
    for await (const row of engine.audit()) if (row.type === 'run') ids.push(row.runId);
    return ids.join();
  },
};

process.on('message', async ({ trial }) => {
  if (!trial) return;
  try {
    process.send({ ms: await timeAct(calls, trial) });
  } catch (thrown) {
    process.send({ error: thrown.message });
  }
});
process.once('SIGTERM', () => engine.close().finally(() => process.exit(0)));
process.send({});
