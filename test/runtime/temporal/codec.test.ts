import { expect, test } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text, throwing } from '../../support/flows.js';
import { eventually, no, reaches, refusal, yes } from '../conformance/play.js';
import { cipher, rawHistories } from './codec.js';
import { freshQueue, inspect, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile();

/** Plays a run in which every name and value has the word in it, and which takes more than one segment. */
async function play(options) {
  const place = { address, taskQueue: freshQueue() };
  const bulk = Array.from({ length: 7 }, (_, index) => `secret-bulk-${index}`);
  const review = {
    question: 'A secret?',
    approvers: ['secret-dana'],
    target: 'secret-step',
    maxKickbacks: 1,
    timeout: '1d',
  };
  const steps = [
    ...bulk.map((label) => step(label, text)),
    step('secret-step', { ...text, retries: 1 }),
    ask('secret-review', review),
  ];
  const handlers = {
    ...Object.fromEntries(bulk.map((label) => [label, () => 'secret '.repeat(200_000)])),
    'secret-step': inTurn(throwing('a secret error'), () => 'a secret output'),
  };
  const code = flow({ input: z.string(), steps }, handlers, { name: 'secret-flow' });
  const door = await openEngine({ ...place, ...options, workflows: [] });
  const { id } = await door.start(code.withoutHandlers, 'a secret input', { id: 'secret-id', by: 'secret-sam' });
  void (await openEngine({ ...place, ...options, workflows: [code] })).work();
  await door.answer((await reaches(door, id, 'paused')).requests[0].id, no('a secret note', 'secret-dana'));
  const { requests } = await reaches(door, id, 'paused');
  expect((await inspect(place, id)).length).toBeGreaterThan(1);
  return { place, id, request: requests[0] };
}

test('with a codec, nothing of a run can be read in its histories, memos or search attributes', async () => {
  const open = await play({});
  expect(await rawHistories(open.place, open.id)).toMatch(/a secret note/);

  const dataConverter = { payloadCodecs: [cipher(), cipher()] };
  const { place, id, request } = await play({ dataConverter });
  expect(/.{0,40}secret.{0,40}/s.exec(await rawHistories(place, id))?.[0]).toBeUndefined();
  const reader = await openEngine({ ...place, dataConverter, workflows: [] });
  await eventually(async () =>
    expect(await reader.requests({ for: 'secret-dana' })).toMatchObject([{ id: request.id }]),
  );
  expect(await reader.runs({ workflow: 'secret-flow' })).toMatchObject([{ id, input: 'a secret input' }]);

  for (const payloadCodecs of [[], [cipher()]]) {
    const stranger = await openEngine({ ...place, dataConverter: { payloadCodecs }, workflows: [] });
    const { message } = await refusal(stranger.answer(request.id, yes('secret-dana')), 'store-unavailable');
    expect(message).toMatch(/needs the codecs that it was written with/);
  }
});

test('a read that a codec fails is whole when it is repeated', async () => {
  const place = { address, taskQueue: freshQueue() };
  const codec = cipher();
  const review = flow([step('write', text), ask('review')], { write: () => 'x'.repeat(600_000) });
  const writer = await openEngine({ ...place, dataConverter: { payloadCodecs: [codec] }, workflows: [review] });
  const { id } = await writer.start(review);
  const flaky = { ...codec, decode: inTurn(throwing('the key service is down'), codec.decode) };
  const reader = await openEngine({ ...place, dataConverter: { payloadCodecs: [flaky] }, workflows: [] });
  expect((await refusal(reader.get(id), 'store-unavailable')).message).toMatch(/the key service is down/);
  expect(await reader.events(id)).toEqual(await writer.events(id));
});
