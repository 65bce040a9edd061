import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { viewRun } from '../../../runtime/machine/index.js';
import { History } from '../../../runtime/stores/temporal/history.js';
import { workflowBundle } from '../../../runtime/stores/temporal/polling/bundle.js';
import { Replica } from '../../../runtime/stores/temporal/replica.js';
import { SCENARIOS } from './scenarios.js';

const folder = new URL('histories/', import.meta.url);
const load = (name) => JSON.parse(gunzipSync(readFileSync(new URL(name, folder))).toString());
const logger = new DefaultLogger('ERROR', () => {});
Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { forward: {} } } });
const bundle = await workflowBundle(logger);

/** Rejects if Temporal could not go on with the run. Otherwise counts the turns that would be decided differently. */
async function replay({ workflowId, histories }, code = bundle.code) {
  let divergences = 0;
  const sinks = { remand: { diverged: { fn: () => void divergences++, callDuringReplay: true } } };
  for (const history of histories) {
    await Worker.runReplayHistory({ workflowBundle: { code }, sinks, debugMode: true }, history, workflowId);
  }
  return divergences;
}

function changed(before, after) {
  expect(bundle.code).toContain(before);
  return bundle.code.replace(before, after);
}

test('every scenario has been recorded', () => {
  expect(readdirSync(folder)).toEqual(expect.arrayContaining(Object.keys(SCENARIOS).map((name) => `${name}.json.gz`)));
});

test.each(readdirSync(folder))('%s is replayed to the same decisions, and read as the same run', async (name) => {
  const recording = load(name);
  // If a change is meant to decide a turn differently, expect that here. The recording itself must stay.
  expect(await replay(recording)).toBe(0);

  const page = { history: historyFromJSON(recording.histories.at(-1)), nextPageToken: [] };
  const replica = new Replica(name);
  const history = new History({ getWorkflowExecutionHistory: async () => page }, 'default', { runId: '' });
  for (const chunk of await history.read()) replica.take(chunk);
  expect(viewRun(replica.state)).toMatchObject(recording.run);
});

test('a machine that decides otherwise is noticed, and what was recorded stands', async () => {
  const code = changed('attempt: current.attempt + 1', 'attempt: current.attempt + 2');
  expect(await replay(load('kickbacks-then-paused.json.gz'), code)).toBeGreaterThan(0);
});

test('a change that would strand paused runs is noticed', async () => {
  const code = changed('if (this.#isAttended)', 'if (false)');
  await expect(replay(load('kickbacks-then-paused.json.gz'), code)).rejects.toThrow(/nondeterminism/i);
});
