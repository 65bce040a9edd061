import { readFileSync } from 'node:fs';

export const SECRET = `whsec_${Buffer.from('a secret made up for these tests').toString('base64')}`;
export const TASK_QUEUE = 'format-2';

export const pathOf = (name) => new URL(`fixtures/${name}`, import.meta.url);

/** What the store said of itself when it was recorded. */
export function recordingOf(store) {
  const read = (name) => readFileSync(pathOf(name), 'utf8');
  const lines = read(`${store}/events.jsonl`).trimEnd().split('\n');
  return {
    ...JSON.parse(read(`${store}/recorded.json`)),
    events: lines.map((line) => JSON.parse(line)),
    manifest: JSON.parse(read('order.manifest.json')),
  };
}

/** All that a later release must read as it was. Each digest covers the log up to its event. */
export async function summaryOf(engine, runId) {
  const { status, ending, queued, outputs, waits, requests } = await engine.get(runId);
  const asked = requests.map(({ id, label, item, round, subject }) => ({ id, label, item, round, subject }));
  const digest = (await engine.digests(runId)).at(-1);
  return JSON.parse(JSON.stringify({ id: runId, status, ending, queued, outputs, waits, requests: asked, digest }));
}
