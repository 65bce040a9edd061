import { createHash } from 'node:crypto';
import { groupsOf, PEOPLE } from './workflows.js';

const MOST_RUNS = 3;

/** The people and programs that call the engines: careless while there are faults, helpful afterwards. */
export function callersOf(cluster) {
  const { universe, witness } = cluster;
  const { dice } = universe;
  const call = (action) => cluster.call(dice.pick(cluster.living), action);
  const onRun = (action) => () => call((engine) => action(engine, dice.pick(witness.runIds) ?? 'none'));
  const known = new Map();
  const claims = new Map();

  function start() {
    const isNew = witness.runIds.length < MOST_RUNS;
    const index = isNew ? witness.runIds.push(`run${witness.runIds.length}`) - 1 : dice.below(MOST_RUNS);
    const id = witness.runIds[index];
    const input = { size: [2, 0, undefined][index] };
    call(async (engine, { workflow }) => {
      await engine.start(workflow, input, { id, by: 'ana', drive: dice.chance(0.7) });
      witness.started.add(id);
    });
  }

  function compose(request, name, approved) {
    const by = dice.pick([name, name, name.toUpperCase(), ` ${name} `]);
    const person = { by, groups: groupsOf(name), claim: dice.maybe(0.7, claims.get(request.id)) };
    if (request.kind === 'suspend') return { ...person, value: witness.token() };
    const decision = { ...person, approved, note: witness.token() };
    if (!approved) return { ...decision, target: dice.maybe(0.4, dice.pick(request.targets)) };
    return { ...decision, form: request.form && { size: dice.chance(0.9) ? 1 : -1 } };
  }

  function send({ id, runId, artifacts }, given) {
    const sent = { runId, requestId: id, given, outcome: 'unknown' };
    witness.answers.push(sent);
    call(async (engine) => {
      await engine.answer(id, given).catch((error) => {
        if (!['store-unavailable', 'outcome-unknown', 'engine-closed'].includes(error.code))
          Object.assign(sent, { outcome: 'refused', noteKept: error.details?.noteKept });
        throw error;
      });
      sent.outcome = 'taken';
      if (artifacts[0] && cluster.risk > 0 && dice.chance(0.4)) universe.tampered.add(artifacts[0].path);
      if (dice.chance(0.4)) await engine.resume(runId);
    });
  }

  const onOpenRequest = (action) => () =>
    call(async (engine) => {
      const request = dice.pick(await engine.requests());
      if (!request || cluster.living.length === 0) return;
      known.set(request.id, request);
      await action(request, engine);
    });
  const answerAtRandom = (request) =>
    send(request, compose(request, dice.pick(PEOPLE), dice.chance(request.kind === 'approval' ? 0.65 : 0.9)));

  function repeat() {
    const sent = dice.pick(witness.answers.slice(-6));
    if (sent) send(known.get(sent.requestId), sent.given);
  }

  async function claim({ id }, engine) {
    claims.set(id, (await engine.claim(id, { by: 'router', for: dice.pick(['300ms', '2s']) })).token);
    if (dice.chance(0.3)) await engine.release(id, { claim: claims.get(id) });
  }

  /** Says anything of a step in doubt: what matters here is only that a person said it. */
  async function resolve(engine, runId) {
    const { label } = dice.pick((await engine.get(runId)).failures.filter(({ inDoubt }) => inDoubt)) ?? {};
    if (!label) return;
    const done = dice.chance(0.35);
    const hasOutput = (await engine.manifest(runId)).nodes.find((node) => node.label === label).output;
    const path = `/${runId}/${label}/${witness.token()}`;
    const file = { path, sha256: createHash('sha256').update(path).digest('hex'), size: path.length };
    const output = { size: 1, stamp: witness.token(), ...(hasOutput?.properties.file && { file }) };
    const resolution = { by: witness.token(), done, output: done && hasOutput ? output : undefined };
    witness.resolutions.push({ runId, label, ...resolution });
    await engine.resolve(runId, label, resolution);
    if (dice.chance(0.5)) await engine.resume(runId);
  }

  /** Says too soon that a step which timed out did nothing. Left to chance, a late success takes hundreds of seeds. */
  async function restartTimedOut(engine) {
    for (const { id, failures } of await engine.runs()) {
      const { label } = failures.find(({ inDoubt, code }) => inDoubt && code === 'timed-out') ?? {};
      if (!label) continue;
      const resolution = { by: witness.token(), done: false };
      witness.resolutions.push({ runId: id, label, ...resolution });
      await engine.resolve(id, label, resolution);
      await engine.resume(id);
    }
  }

  return {
    start,
    careless: [
      [2, start],
      [12, onOpenRequest(answerAtRandom)],
      [5, onOpenRequest((request) => [request, request, request].map(answerAtRandom))],
      [3, () => known.size > 0 && answerAtRandom(dice.pick([...known.values()].slice(-4)))],
      [3, repeat],
      [1, onOpenRequest(claim)],
      [1, onOpenRequest(({ artifacts }) => artifacts[0] && universe.tampered.add(artifacts[0].path))],
      [1, () => universe.tampered.clear()],
      [2, onRun((engine, id) => engine.resume(id))],
      [4, onRun((engine, id) => engine.retry(id, { drive: dice.chance(0.5) }))],
      [6, onRun(resolve)],
      [0.7, onRun((engine, id) => engine.migrate(id, { by: 'sam', allowWeaker: true }))],
      [0.15, onRun((engine, id) => engine.cancel(id).then(() => witness.cancelled.add(id)))],
    ],
    impatient: () => call(restartTimedOut),
    /** Says yes to everything, as everyone. A group always has one more member. */
    helpful: () =>
      call(async (engine) => {
        for (const request of await engine.requests()) {
          for (const name of [...PEOPLE, `temp ${witness.token()}`]) send(request, compose(request, name, true));
        }
      }),
  };
}
