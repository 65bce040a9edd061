import { expect, test } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { lookupTool, refundTool } from '../../support/agents.js';
import { eventually } from '../../support/cli.js';
import { yes } from '../conformance/play.js';
import { Dice } from '../simulation/dice.js';
import { Stage } from '../sqlite/stage.js';

const FUNCTIONS = ['generateText', 'streamText'];
const LANES = 4;
const KILLS = 100;

const script = new URL('agent.mjs', import.meta.url);
const createStage = () => new Stage([step('agent', { output: z.unknown(), tools: [refundTool(), lookupTool()] })]);

test('a paused agent goes on in another process, with no model call made again', async () => {
  const stage = createStage();
  const first = await stage.actor({ script });
  const runs = await Promise.all(FUNCTIONS.map((name) => first.call('start', `${name}-1`)));
  await first.kill();
  const second = await stage.actor({ script });
  for (const { id, status, requests } of runs) {
    const effects = (label) => stage.effects(label).filter(({ runId }) => runId === id);
    expect([status, effects('pay').map(({ key }) => key)]).toEqual(['paused', ['turn-1.2']]);
    await second.call('answer', requests[0].id, yes());
    expect((await second.call('resume', id)).outputs.agent).toBe('passed passed passed');
    expect(effects('model').map(({ turn }) => turn)).toEqual([0, 1, 2]);
    expect(effects('pay').slice(1)).toMatchObject([{ key: 'turn-1.1', item: requests[0].subject.item }]);
  }
});

test('100 SIGKILLs at random moments repeat no irreversible call and no stored turn', async () => {
  const stage = createStage();
  const dice = new Dice(1);
  let runs = 0;

  async function approveAll(actor) {
    for (const { id } of await actor.call('requests'))
      await actor.call('answer', id, yes()).catch((error) => error.code === 'request-closed' || Promise.reject(error));
  }

  async function liveUntilKilled() {
    const actor = await stage.actor({ script });
    await actor.call('dieAfter', 1 + dice.below(50), dice.below(4));
    const churn = async () => {
      await actor.call('work');
      for (;;) {
        await approveAll(actor);
        await actor.call('start', `${FUNCTIONS[runs % 2]}-${runs++}`);
      }
    };
    await expect(churn()).rejects.toEqual({ code: 'killed' });
  }

  const lane = async () => {
    for (let kill = 0; kill < KILLS / LANES; kill++) await liveUntilKilled();
  };
  await Promise.all(Array.from({ length: LANES }, lane));

  const survivor = await stage.actor({ script });
  await survivor.call('work');
  await eventually(async () => {
    await approveAll(survivor);
    expect(stage.sql("SELECT id FROM runs WHERE status IN ('running', 'paused')")).toEqual([]);
  });
  await survivor.call('close');

  const engine = stage.open();
  const effects = stage.effects();
  let [interruptions, passed] = [0, 0];
  for (const { id, status, failures } of await engine.runs({ limit: runs })) {
    const events = await engine.events(id);
    const logged = (type) => events.filter((event) => event.type === type);
    const done = (label) => effects.filter((effect) => effect.runId === id && effect.label === label);
    const crashes = logged('node-interrupted').length;
    interruptions += crashes;
    if (status === 'passed') passed++;
    else expect(new Set(failures.map(({ code }) => code))).toEqual(new Set(['interrupted']));

    const paid = done('pay');
    expect(new Set(paid.map(({ item }) => item.amount > 100)).size).toBe(paid.length);
    if (status === 'passed') expect(paid).toHaveLength(2);
    for (const { key, item } of paid)
      expect(logged('call-started')).toContainEqual(expect.objectContaining({ key, input: item }));
    // A turn is asked for again only if a crash lost it, so never after a later one.
    const turns = done('model').map(({ turn }) => turn);
    expect(turns).toEqual(turns.toSorted());
    expect(turns.length - new Set(turns).size).toBeLessThanOrEqual(crashes);
  }
  expect(Math.min(interruptions, passed)).toBeGreaterThan(0);
}, 900_000);
