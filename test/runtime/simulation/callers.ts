import { createHash } from 'node:crypto';
import { groupsOf, KEYS, misspell, OUTSIDERS, PEOPLE, randomList, randomReviewers } from './nodes.js';

const MOST_RUNS = 3;
/** Items may have one size, and then wait for messages with one key. */
const ITEM_KEYS = { 'item.id': KEYS, 'item.size': ['1', '2'] };
/** After these errors a call may or may not have taken effect. */
const UNCERTAIN = ['store-unavailable', 'outcome-unknown', 'engine-closed'];

/** The people and programs that call the engines: careless while there are faults, helpful afterwards. */
export function callersOf(cluster) {
  const { universe, witness } = cluster;
  const { dice } = universe;
  const call = (action) => cluster.call(dice.pick(cluster.living), action);
  const onRun = (action) => () => call((engine) => action(engine, dice.pick(witness.runIds) ?? 'none'));
  const known = new Map();
  const claims = new Map();
  const inputs = [
    { size: 2, tag: 'one', flags: ['x'], list: randomList(dice), at: new Date(universe.now() + 2000).toISOString() },
    { size: 0, tag: 'one', flags: [], list: randomList(dice), at: '2001-01-01T00:00:00.000Z' },
    { tag: 'two', flags: ['y', 'x'] },
  ].map((input) => ({ ...input, ...randomReviewers(dice) }));
  const isDelegable = cluster.workflows[0].manifest.nodes.some(({ delegable }) => delegable);
  const hasTools = cluster.workflows[0].manifest.nodes.some(({ kind }) => kind === 'tool');
  /** How often each request was found open, and each run retried, since the faults stopped. */
  const tries = new Map();
  const tryAgain = (id) => tries.set(id, (tries.get(id) ?? 0) + 1).get(id);
  const messageWaits = cluster.workflows.flatMap(({ manifest }) => manifest.nodes.filter(({ message }) => message));

  function start() {
    const isNew = witness.runIds.length < MOST_RUNS;
    const index = isNew ? witness.runIds.push(`run${witness.runIds.length}`) - 1 : dice.below(MOST_RUNS);
    const id = witness.runIds[index];
    call(async (engine, { workflow }) => {
      await engine.start(workflow, inputs[index], { id, by: 'ana', drive: dice.chance(0.7) });
      witness.started.add(id);
    });
  }

  function compose(request, name, approved) {
    const by = misspell(dice, name);
    const person = { by, groups: groupsOf(name), claim: dice.maybe(0.7, claims.get(request.id)) };
    if (request.kind === 'suspend') return { ...person, value: witness.token() };
    const decision = { ...person, approved, note: witness.token() };
    if (!approved) {
      const target = dice.maybe(0.4, dice.pick(request.targets));
      const { items } = request.routes.find((route) => route.target === (target ?? request.targets[0])) ?? {};
      const keys = items && (dice.chance(0.85) ? items.map(({ key }) => key) : KEYS);
      return { ...decision, target, items: keys && dice.maybe(0.75, dice.shuffled(dice.some(keys))) };
    }
    if (request.prefill && dice.chance(0.5)) return decision;
    return { ...decision, form: request.form && { size: dice.chance(0.9) ? 1 : -1 } };
  }

  function send(shown, given) {
    const { id, runId, artifacts } = shown;
    const sent = { runId, requestId: id, shown, given, outcome: 'unknown' };
    witness.answers.push(sent);
    call(async (engine) => {
      await engine.answer(id, given).catch((error) => {
        if (!UNCERTAIN.includes(error.code))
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
  const anyoneAt = ({ within, delegable, delegations = [] }) =>
    dice.pick([...PEOPLE, ...(within || delegable ? OUTSIDERS : []), ...delegations.flatMap(({ to }) => [to, to])]);
  const answerAtRandom = (request) =>
    send(request, compose(request, anyoneAt(request), dice.chance(request.kind === 'approval' ? 0.65 : 0.9)));

  /** Hands a seat over, passes it on or takes it back, whoever has voted or is barred. */
  async function delegate(request, engine) {
    const { id, approvers = PEOPLE, delegations = [] } = request;
    const handed = dice.maybe(0.5, dice.pick(delegations));
    const from = handed ? dice.pick([handed.from, handed.to]) : dice.pick(approvers);
    const to = handed && dice.chance(0.4) ? handed.from : dice.pick([...PEOPLE, ...OUTSIDERS, 'ed']);
    const delegation = { by: witness.token(), from: misspell(dice, from), to: misspell(dice, to) };
    witness.delegations.push({ requestId: id, ...delegation });
    await engine.delegate(id, delegation);
  }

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
    const { label, item } = dice.pick((await engine.get(runId)).failures.filter(({ inDoubt }) => inDoubt)) ?? {};
    if (!label) return;
    const done = dice.chance(0.35);
    const hasOutput = (await engine.manifest(runId)).nodes.find((node) => node.label === label).output;
    const path = `/${runId}/${label}/${witness.token()}`;
    const file = { path, sha256: createHash('sha256').update(path).digest('hex'), size: path.length };
    const output = {
      size: 1,
      stamp: witness.token(),
      ...(hasOutput?.properties.file && { file }),
      ...(hasOutput?.properties.list && { list: randomList(dice), at: inputs[0].at }),
    };
    const resolution = { item, by: witness.token(), done, output: done && hasOutput ? output : undefined };
    witness.resolutions.push({ runId, label, ...resolution });
    await engine.resolve(runId, label, resolution);
    if (dice.chance(0.5)) await engine.resume(runId);
  }

  /** Says too soon that a step which timed out did nothing. Left to chance, a late success takes hundreds of seeds. */
  async function restartTimedOut(engine) {
    for (const { id, failures } of await engine.runs()) {
      const { label, item } = failures.find(({ inDoubt, code }) => inDoubt && code === 'timed-out') ?? {};
      if (!label) continue;
      const resolution = { item, by: witness.token(), done: false };
      witness.resolutions.push({ runId: id, label, ...resolution });
      await engine.resolve(id, label, resolution);
      await engine.resume(id);
    }
  }

  function post(message) {
    const { runId, label, value, id, key } = message;
    const sent = { ...message, outcome: 'unknown' };
    witness.messages.push(sent);
    call(async (engine) => {
      await engine.send(runId, label, value, { id, key }).catch((error) => {
        if (!UNCERTAIN.includes(error.code)) sent.outcome = 'refused';
        throw error;
      });
      sent.outcome = 'taken';
      if (dice.chance(0.4)) await engine.resume(runId);
    });
  }

  const postTo = (runId, { label, key }) =>
    post({ runId, label, key, value: witness.token(), id: dice.maybe(0.6, witness.token()) });

  /** With any key that a wait has had or may yet have, so that it comes early, in time or late. */
  function postBlindly() {
    const [runId, { label, key }] = [dice.pick(witness.runIds), dice.pick(messageWaits)];
    const stamps = witness.calls.flatMap((made) => (made.runId === runId && made.returned?.stamp) || []).slice(-4);
    postTo(runId, { label, key: key && dice.pick(ITEM_KEYS[key] ?? ['as ever', 'as ever', ...stamps]) });
  }

  async function postToWaiting(engine, runId) {
    const waits = (await engine.get(runId)).waits.filter(({ until }) => !until);
    if (cluster.living.length > 0) for (const wait of dice.some(waits)) postTo(runId, wait);
  }

  async function cancel(engine, runId, abandon) {
    await engine.cancel(runId, { by: 'sam', abandon });
    witness.cancelled.add(runId);
  }

  /** Does for each run what only a person can: it brings messages, sees endings out, and frees keys. */
  async function attend(engine) {
    for (const { id, status, ended, ending, failures, waits } of await engine.runs()) {
      if (ended) continue;
      if (ending && failures.some(({ inDoubt }) => inDoubt)) await resolve(engine, id);
      else if (status !== 'failed') for (const wait of waits.filter(({ until }) => !until)) postTo(id, wait);
      else if (ending) await (dice.chance(0.8) ? engine.retry(id, { drive: false }) : cancel(engine, id, true));
      else if (hasTools && tryAgain(id) <= 3)
        await (failures.some(({ inDoubt }) => inDoubt) ? resolve(engine, id) : engine.retry(id, { drive: false }));
      else if (cluster.isExclusive) await cancel(engine, id, false);
    }
  }

  const posting = messageWaits.length > 0 ? 1 : 0;
  return {
    start,
    careless: [
      [2, start],
      [12, onOpenRequest(answerAtRandom)],
      [5, onOpenRequest((request) => [request, request, request].map(answerAtRandom))],
      [3, () => known.size > 0 && answerAtRandom(dice.pick([...known.values()].slice(-4)))],
      [3, repeat],
      [1, onOpenRequest(claim)],
      [isDelegable ? 20 : 0.3, onOpenRequest(delegate)],
      [1, onOpenRequest(({ artifacts }) => artifacts[0] && universe.tampered.add(artifacts[0].path))],
      [1, () => universe.tampered.clear()],
      [2, onRun((engine, id) => engine.resume(id))],
      [4, onRun((engine, id) => engine.retry(id, { drive: dice.chance(0.5) }))],
      [6, onRun(resolve)],
      [1, onRun((engine, id) => engine.migrate(id, { by: 'sam', allowWeaker: true }))],
      [0.3, onRun((engine, id) => cancel(engine, id, dice.chance(0.25)))],
      [6 * posting, postBlindly],
      [4 * posting, onRun(postToWaiting)],
      [3 * posting, () => witness.messages.length > 0 && post(dice.pick(witness.messages.slice(-4)))],
    ],
    attentive: () => call(attend),
    impatient: () => call(restartTimedOut),
    /** Says yes as everyone, but sends items back while it can, since few scopes pass before now. A group always has one more member. */
    helpful: () =>
      call(async (engine) => {
        for (const request of await engine.requests()) {
          const isWorthIt = ({ items, kickbacksLeft }) => kickbacksLeft > (items ? 0 : hasTools ? 1 : Infinity);
          const isSentBack = request.routes.some(isWorthIt) && dice.chance(hasTools ? 0.5 : 0.8);
          const isOpenToOutsiders = request.within || request.delegable;
          for (const name of [...PEOPLE, ...(isOpenToOutsiders ? OUTSIDERS : []), `temp ${witness.token()}`])
            send(request, compose(request, name, !isSentBack));
          // The engine cannot know that a listed person, or a delegate, is in none of the groups that would let them in.
          if ((request.within || request.delegations?.length > 0) && tryAgain(request.id) > 3)
            await cancel(engine, request.runId, false);
        }
      }),
  };
}
