// `npx vitest run test/schemas/published.test.ts -u` writes the published schemas again.
import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, requireHumanBefore, step, workflow } from '../../compiler/dsl/index.js';
import { createEngine } from '../../runtime/index.js';
import { manifestSchema } from '../../schemas/manifest/manifest.js';
import { eventSchema } from '../../schemas/run/events.js';
import { build } from '../support/build.js';

const validator = (name) =>
  new Ajv2020({ strictTypes: false }).compile(
    JSON.parse(readFileSync(new URL(`../../schemas/${name}.schema.json`, import.meta.url), 'utf8')),
  );

const shipIt = build(
  workflow('ship-it', {
    input: z.object({ size: z.number() }),
    steps: [
      step('work', { output: z.string() }),
      approval('ok', { question: 'Fine?', target: 'work', maxKickbacks: 1, waiveWhen: { 'input.size': { lt: 1 } } }),
      step('ship'),
    ],
    rules: [requireHumanBefore('ship', { mode: 'block' })],
  }),
  { work: () => 'done', ship: () => {} },
);

test.each([
  ['manifest', manifestSchema],
  ['event', eventSchema],
])('%s.schema.json is what schemas/ says', async (name, schema) => {
  // Objects are left open: `engine.events` adds `runId`, and a tool that only looks may pass over a newer field.
  const override = ({ jsonSchema }) =>
    jsonSchema.additionalProperties === false && delete jsonSchema.additionalProperties;
  const published = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any', override });
  await expect(`${JSON.stringify(published, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.schema.json`);
});

test('a real manifest is valid, and a damaged one is not', () => {
  const isValid = validator('manifest');
  expect(isValid(shipIt.manifest)).toBe(true);
  expect(isValid({ ...shipIt.manifest, nodes: [{ kind: 'step', label: 'work' }] })).toBe(false);
  expect(isValid({ ...shipIt.manifest, input: 'text' })).toBe(false);
});

test('the events of a real run are valid, and a damaged one is not', async () => {
  const engine = createEngine({ workflows: [shipIt], db: ':memory:' });
  let run = await engine.start(shipIt, { size: 2 });
  for (const answer of [{ approved: false, note: 'again' }, { approved: true }]) {
    await engine.answer(run.requests[0].id, { by: 'dana', ...answer });
    run = await engine.resume(run.id);
  }
  const events = await engine.events(run.id);
  await engine.close();
  const isValid = validator('event');
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(['kickback', 'run-passed']));
  expect(events.filter((event) => !isValid(event))).toEqual([]);
  expect(isValid({ ...events[0], runId: undefined })).toBe(false);
});
