import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { recordingOf } from './recording.js';
import { order } from './workflow.js';

const ajv = new Ajv2020({ strictTypes: false });
const [isManifest, isEvent] = ['manifest', 'event'].map((name) =>
  ajv.compile(JSON.parse(readFileSync(new URL(`../../../schemas/${name}.schema.json`, import.meta.url), 'utf8'))),
);

test('the manifest of format 2 fits the published schema, and its declaration has the same fingerprint today', () => {
  const { manifest } = recordingOf('sqlite');
  expect(isManifest(manifest)).toBe(true);
  expect(manifest).toMatchObject({ formatVersion: 2, fingerprint: order().manifest.fingerprint });
});

test.each(['sqlite', 'postgres', 'temporal'])('the events from %s fit the published schema', (store) => {
  const { events } = recordingOf(store);
  expect(events.filter((event) => !isEvent(event))).toEqual([]);
  expect(events.map(({ type }) => type)).toEqual(
    expect.arrayContaining([
      ...['each-started', 'item-declined', 'once-stored', 'call-started', 'call-ended', 'node-let-go'],
      ...['wait-started', 'message-received', 'run-dequeued', 'request-delegated'],
      ...['run-ending', 'undo-started', 'undo-failed', 'run-declined'],
    ]),
  );
});
