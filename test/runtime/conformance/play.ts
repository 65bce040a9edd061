import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { RemandError } from '../../../runtime/errors.js';

export const yes = (by = 'dana', more = {}) => ({ by, approved: true, ...more });
export const no = (note, by = 'dana', more = {}) => ({ by, approved: false, note, ...more });

export function eventually(check) {
  return vi.waitFor(check, { timeout: 90_000, interval: 25 });
}

export const labelsOf = (items) => items.map(({ label }) => label).sort();
export const notesOf = (findings) => findings.map(({ note }) => note);

/** A node in a scope is named with its item, as `review:a`. */
export const placeOf = ({ label, item }) => (item === undefined ? label : `${label}:${item}`);
export const placesOf = (items) => items.map(placeOf).sort();

export function requestAt(run, label) {
  const request = run.requests.find((each) => placeOf(each) === label);
  if (!request) throw new Error(`"${label}" is not asked: ${JSON.stringify(run, null, 2)}`);
  return request;
}

/** Answers the request at a node, and drives the run on. */
export async function decide(engine, run, label, answer) {
  await engine.answer(requestAt(run, label).id, answer);
  return engine.resume(run.id);
}

/** Waits for a request of a run that is being driven. */
export function asked(engine, runId, label, round = 1) {
  return eventually(async () => {
    const request = requestAt(await engine.get(runId), label);
    expect(request.round).toBe(round);
    return request;
  });
}

export function reaches(engine, runId, status) {
  return eventually(async () => {
    const run = await engine.get(runId);
    expect(run.status).toBe(status);
    return run;
  });
}

export async function logged(engine, runId, type) {
  return (await engine.events(runId)).filter((event) => event.type === type);
}

/** Expects a call to be refused with this code, and gives the error. */
export async function refusal(call, code) {
  const error = await call.then(
    (result) => expect.unreachable(`expected ${code}, and got ${JSON.stringify(result)}`),
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(RemandError);
  expect(error.code, error.message).toBe(code);
  return error;
}

export function aborted(signal) {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', resolve)));
}

/** Waits, without a call to any engine, until a time in a log has passed. */
export function past(time) {
  return sleep(Math.max(0, Date.parse(time) - Date.now()) + 50);
}

/** Plays something that must be over within a duration. On a machine too busy for that, it plays it with more time. */
export async function inTime(play) {
  for (let milliseconds = 1000; ; milliseconds *= 3) {
    const end = Date.now() + milliseconds;
    try {
      const result = await play(`${milliseconds}ms`);
      if (Date.now() < end) return result;
    } catch (thrown) {
      if (Date.now() < end) throw thrown;
    }
  }
}
