import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { eventually } from '../../support/cli.js';
import { ask, text } from '../../support/flows.js';
import { logged, no, yes } from '../conformance/play.js';
import { Dice } from '../simulation/dice.js';
import { Stage } from './stage.js';

const LANES = 2;
const KILLS = 100;

test('100 SIGKILLs at random moments lose nothing and repeat nothing that finished', async () => {
  const stage = new Stage([
    step('write', text),
    step('left'),
    step('right', { needs: ['write'] }),
    ask('review', { target: 'write', maxKickbacks: 1 }),
    step('pay', { irreversible: true }),
    step('report'),
  ]);
  const dice = new Dice(1);
  const started = [];
  const answered = [];
  let runs = 0;

  async function answerAll(actor) {
    for (const { id, runId, round } of await actor.call('requests')) {
      const answer = round === 1 ? no(`by ${actor.pid}`) : yes('dana', { note: `by ${actor.pid}` });
      await actor.call('answer', id, answer).then(
        () => answered.push({ runId, requestId: id, note: answer.note }),
        (error) => error.code === 'request-closed' || Promise.reject(error),
      );
    }
  }

  /** On a slow machine the same step can be caught by four kills, after which it waits for a person's retry. */
  async function retryStruckOut(actor) {
    for (const { id, failures } of await actor.call('runs', { status: 'failed', limit: runs })) {
      const struckOut = failures.filter(({ inDoubt }) => !inDoubt);
      for (const { code, label } of struckOut) {
        const crashes = (await actor.call('events', id)).filter((event) => event.label === label && event.crashed);
        expect([code, crashes.length >= 3]).toEqual(['interrupted', true]);
      }
      if (struckOut.length > 0) await actor.call('retry', id);
    }
  }

  async function liveUntilKilled() {
    const actor = await stage.actor();
    await actor.call('work');
    const churn = async () => {
      for (let isFirst = true; ; isFirst = false) {
        await answerAll(actor);
        started.push((await actor.call('start', `run-${runs++}`, { drive: dice.chance(0.5) })).id);
        // The fuse is lit once the process is at work, however slowly it came up.
        if (isFirst) void sleep(dice.below(80)).then(actor.kill);
      }
    };
    await expect(churn()).rejects.toEqual({ code: 'killed' });
  }

  const lane = async () => {
    for (let kill = 0; kill < KILLS / LANES; kill++) await liveUntilKilled();
  };
  await Promise.all(Array.from({ length: LANES }, lane));

  const survivor = await stage.actor();
  await survivor.call('work');
  await eventually(async () => {
    await answerAll(survivor);
    await retryStruckOut(survivor);
    expect(stage.sql("SELECT id FROM runs WHERE status IN ('running', 'paused')")).toEqual([]);
  });
  await survivor.call('close');
  expect(stage.sql('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);

  const engine = stage.open();
  const all = await engine.runs({ limit: runs });
  expect(all.map(({ id }) => id)).toEqual(expect.arrayContaining(started));
  for (const { runId, ...answer } of answered)
    expect(await logged(engine, runId, 'request-answered')).toContainEqual(expect.objectContaining(answer));

  const effects = stage.effects();
  let interruptions = 0;
  for (const { id, status, failures } of all) {
    const events = await engine.events(id);
    const at = (label, round) => (item) => item.runId === id && item.label === label && item.round === round;
    interruptions += events.filter(({ type }) => type === 'node-interrupted').length;
    if (status !== 'passed') expect(failures).toMatchObject([{ code: 'interrupted', label: 'pay' }]);
    expect(events.filter(({ type }) => type === 'kickback')).toHaveLength(1);
    expect(effects.filter(at('pay', 1)).length).toBeLessThanOrEqual(1);
    for (const { label, round, seq } of events.filter(
      ({ type, label }) => type === 'node-passed' && label !== 'review',
    )) {
      const starts = events.filter(at(label, round)).filter(({ type }) => type === 'node-started');
      const calls = effects.filter(at(label, round));
      expect(starts.at(-1).seq).toBeLessThan(seq);
      expect(calls.length).toBeLessThanOrEqual(starts.length);
      expect(new Set(calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(1);
    }
  }
  expect(interruptions).toBeGreaterThan(0);
}, 900_000);
