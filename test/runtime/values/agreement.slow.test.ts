import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { createEngine } from '../../../runtime/index.js';
import { ask, flow } from '../../support/flows.js';
import { decide, logged, requestAt, yes } from '../conformance/play.js';
import { clock, samples } from './random-schemas.js';

const SOURCES = ['input', 'make', 'review.form'];

/** The sample is the input, an output, a form and a reply. New steps that read the new default need a migration. */
function workflowOf({ schema, given, stored, probe }, { isNew = false, readsDefault = false } = {}) {
  const zod = schema(isNew);
  const reading = (path, value) => ({
    needs: ['last'],
    when: Object.fromEntries(SOURCES.map((source) => [[source, ...path].join('.'), value])),
  });
  const steps = [
    step('chat', { suspend: { question: 'More?', value: zod } }),
    step('make', { needs: [], output: zod }),
    ask('review', { needs: ['make'], form: zod }),
    ask('last', { needs: ['review'], about: ['input', 'make', 'review'] }),
    step(
      'use',
      probe
        ? reading(
            probe,
            probe.reduce((part, key) => part[key], stored),
          )
        : { needs: ['last'] },
    ),
    ...(readsDefault ? [step('screen', reading(['added'], true))] : []),
  ];
  return flow({ input: zod, steps }, { make: () => given, chat: ({ suspend }) => suspend() });
}

const partsOf = ({ input, outputs }) => ({ input, output: outputs.make, form: outputs.review.form });

/** The last word of the log on each part. */
async function partsInLog(engine, runId) {
  const parts = {};
  for (const event of await engine.events(runId)) {
    if (event.type === 'run-started') parts.input = event.input;
    if (event.type === 'node-passed' && event.label === 'make') parts.output = event.output;
    if (event.type === 'request-answered' && event.label === 'review') parts.form = event.form;
    if (event.type === 'request-answered' && event.label === 'chat') parts.value = event.value;
    for (const { part, value } of event.filled ?? []) parts[part] = value;
  }
  return parts;
}

async function play(db, sample, deploy) {
  const { given } = sample;
  clock.isLate = false;
  let workflow = workflowOf(sample);
  let engine = createEngine({ workflows: [workflow], db });
  try {
    let run = await engine.start(workflow, given);
    run = await decide(engine, run, 'review', yes('dana', { form: given }));
    await engine.answer(requestAt(run, 'chat').id, { by: 'dana', value: given });
    await engine.close();

    clock.isLate = true;
    workflow = workflowOf(sample, { isNew: deploy !== 'same code', readsDefault: deploy === 'migration' });
    engine = createEngine({ workflows: [workflow], db });
    if (deploy === 'migration') expect((await engine.migrate(run.id)).voided).toEqual([]);
    expect((await engine.get(run.id)).incompatible).toBeUndefined();
    const { subject } = requestAt(await engine.resume(run.id), 'last');
    run = await decide(engine, await engine.get(run.id), 'last', yes());

    const { value, ...parts } = await partsInLog(engine, run.id);
    const expected = deploy === 'same code' ? sample.stored : sample.filled;
    expect({ value, ...parts }).toEqual({ value: expected, input: expected, output: expected, form: expected });
    expect(await logged(engine, run.id, 'node-skipped')).toEqual([]);
    const handlers = [...workflow.calls('use'), ...workflow.calls('screen')];
    expect(handlers).toHaveLength(deploy === 'migration' ? 2 : 1);
    for (const reader of [run, { input: subject.input, outputs: subject }, ...handlers]) {
      expect(partsOf(reader)).toStrictEqual(parts);
    }
    expect(workflow.calls('chat')).toMatchObject([{ input: parts.input, resumed: value, replies: [{ value }] }]);
  } finally {
    await engine.close();
  }
}

test.each(['same code', 'new defaults', 'migration'])(
  'an accepted value never stops its run, and every reader sees the same one: %s',
  async (deploy) => {
    const folder = mkdtempSync(join(tmpdir(), 'remand-agreement-'));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    const property = fc.asyncProperty(samples, (sample) => play(join(folder, 'runs.db'), sample, deploy));
    await fc.assert(property, { seed: deploy.length, numRuns: 50 });
  },
);
