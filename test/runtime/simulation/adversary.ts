import { KEYS } from './nodes.js';

const MORE_THAN_THE_LIMIT = 150;

/** `once`, with a note of every value that it gives. Work gives a new value each time, so a second run of it shows. */
export function watchedOnce({ once }, call, universe, witness) {
  const { dice } = universe;
  return async (key, make = () => ({})) => {
    const value = await once(key, async () => {
      if (dice.chance(0.5)) await universe.sleep(dice.pick([5, 5, 150]));
      if (dice.chance(0.03)) throw new Error('the model is down');
      const token = witness.token();
      if (call.wasLetGo) witness.void.push(token);
      return { ...make(), token };
    });
    witness.onces.push({ by: call, key, value: structuredClone(value), isLate: call.wasLetGo });
    return value;
  };
}

/**
 * Plays the turns of an agent. Most of what it does is what a good one would, so that runs get far. But it catches
 * everything, reuses keys, changes arguments on replay, races its calls, goes on once it is let go, and may never stop.
 */
export async function playAgent(context, call, universe, witness) {
  const { dice } = universe;
  const { tools, signal } = context;
  const once = watchedOnce(context, call, universe, witness);
  const names = Object.keys(tools);
  const randomInput = () => ({ id: dice.pick(KEYS.slice(1)), size: dice.pick([0, 1, 2, 2]) });

  async function use({ tool, key, input }) {
    const made = { by: call, tool, key, input: structuredClone(input), isLate: call.wasLetGo };
    witness.toolCalls.push(made);
    const result = tools[tool]?.(key, input);
    // What it does to its arguments after the call must not reach the call.
    input.size = 7;
    made.result = structuredClone(await result);
    made.wasToldLate = call.wasLetGo;
  }

  function misbehaveLate() {
    const token = witness.token();
    witness.void.push(token);
    void use({ tool: names[0], key: token, input: { id: token, size: 0 } });
    once(token).catch(() => {});
  }

  signal.addEventListener('abort', () => {
    call.wasLetGo = /waiting for a call/.test(signal.reason.message);
    if (!call.wasLetGo) return;
    misbehaveLate();
    universe.after(dice.pick([0, 30, 600]), misbehaveLate);
  });

  const plan = (turn) => () => ({
    calls: Array.from({ length: dice.pick([1, 1, 2, 3]) }, (_, index) => ({
      tool: dice.pick([names[0], ...names]),
      key: dice.chance(0.02) ? 'c0-0' : `c${turn}-${index}`,
      input: dice.chance(0.05) ? { id: 'no size' } : randomInput(),
    })),
    isLast: dice.chance(0.6),
  });
  if (dice.chance(0.02))
    for (let thought = 0; thought < MORE_THAN_THE_LIMIT; thought++) await once(`thought-${thought}`);
  const isEndless = dice.chance(0.04);
  for (let turn = 0; turn < MORE_THAN_THE_LIMIT; turn++) {
    const reply = await once(`turn-${turn}`, plan(turn)).catch(() => undefined);
    if (!reply && !isEndless) throw new Error('no reply');
    const calls = reply?.calls ?? plan(turn)().calls;
    if (dice.chance(0.03)) calls[0].input = randomInput();
    const results = dice.shuffled(calls).map(use);
    call.isHasty = dice.chance(0.02);
    if (call.isHasty) return;
    const gaveUp = new Promise((resolve) => dice.chance(0.3) && signal.addEventListener('abort', resolve));
    await dice.weighted([
      [20, () => Promise.all(results)],
      [4, () => Promise.all([...results, once(`aside-${turn}`).catch(() => {})])],
      [4, () => Promise.race([Promise.all(results), gaveUp])],
      [1, () => Promise.race([...results, universe.sleep(100)])],
    ])();
    if (call.wasLetGo || (reply?.isLast && !isEndless)) return;
  }
  witness.unexpected.push(new Error('a handler that never stops was not stopped'));
}
