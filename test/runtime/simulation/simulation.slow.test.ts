import { expect, test } from 'vitest';
import { eventSchema, failureSchema, requestKindSchema, undoReasonSchema } from '../../../schemas/run/events.js';
import { runMutant, runSimulation } from './run.js';

test('300 seeds keep every invariant, and between them reach all that a run can do', async () => {
  const { failure, counts } = await runSimulation(300);
  expect(failure).toBeUndefined();
  const seen = Object.keys(counts);
  const wanted = [
    ...eventSchema.options.map(({ shape }) => shape.type.value),
    ...requestKindSchema.options.map((kind) => `request-opened ${kind}`),
    ...['node-passed kept', 'kickback paid', 'request-closed superseded', 'request-closed expired'],
    ...['crash before a commit', 'crash after a commit', 'error after a commit', 'stall', 'clock jump'],
    ...['store conflict', 'store delayed a write', 'store lost a reply', 'run-updated filled'],
    ...[
      'list grew',
      'list shrank',
      'list reordered',
      'kickback picked',
      'kickback in an item',
      'run-migrated in items',
    ],
    ...['wait for', 'wait until', 'message early', 'message in time', 'message stale', 'message repeated'],
    ...undoReasonSchema.options.map((reason) => `undo-started ${reason}`),
    ...['undo spared', 'run-failed final', 'run-cancelled abandoned', 'run queued'],
    ...['invalid', 'exhausted', 'repeated'].map((status) => `call-skipped ${status}`),
    ...['call-ended declined', 'kickback past an open fact', 'approvers from data', 'quorum of all'],
    ...['seat handed over', 'seat passed on', 'seat taken back'],
    ...['answer of a delegate', 'answer recalled', 'answer prefilled'],
  ];
  expect(wanted.filter((what) => !seen.includes(what))).toEqual([]);
  // That of an undo has an event of its own.
  const hasFailed = (code) => [code, `node-failed ${code}`, `run-failed ${code}`].some((what) => seen.includes(what));
  expect(failureSchema.shape.code.options.filter((code) => !hasFailed(code))).toEqual([]);
}, 900_000);

test.each([
  ['a budget allows one no too many', 'a budget was overspent'],
  ['a crash reruns an irreversible step', 'an irreversible step started twice'],
  ['retry repeats a step that is in doubt', 'nobody said that it had no effect'],
  ['a quorum is met by one yes', 'it passed short of its quorum'],
  ["an answer goes to another item's request", "an item got another's answer"],
  ['a run does not wait for its key', 'held one key'],
  ['a tool allows one call too many', 'maxCalls was overspent'],
  ['within is not checked', 'no approver answered'],
])('the simulation notices when %s', async (name, complaint) => {
  expect((await runMutant(name, 300)).failure).toMatch(new RegExp(`^seed \\d+ failed: .*${complaint}`));
});
