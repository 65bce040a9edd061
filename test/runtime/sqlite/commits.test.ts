import { expect, onTestFinished, test, vi } from 'vitest';
import { SqliteStore } from '../../../runtime/stores/sqlite/store.js';
import { shipIt } from '../../support/flows.js';
import { no, yes } from '../conformance/play.js';
import { Stage } from './stage.js';

test('a start, an answer and a retry each share a commit with the steps that they free', async () => {
  const append = vi.spyOn(SqliteStore.prototype, 'append');
  onTestFinished(() => append.mockRestore());
  const workflow = shipIt({ analyse: ({ attempt }) => (attempt === 1 ? Promise.reject(new Error('not yet')) : 'a') });
  const engine = new Stage().open(workflow);

  const { id } = await engine.start(workflow, { ticket: 'T-1' });
  const first = await engine.retry(id);
  const second = await engine.answer(first.requests[0].id, no('again'), { drive: true });
  expect((await engine.answer(second.requests[0].id, yes(), { drive: true })).status).toBe('passed');

  const commits = append.mock.calls.map(([{ events }]) => events);
  const startedWith = (type) =>
    commits
      .filter((events) => events.some((event) => event.type === type))
      .map((events) => events.findLast((event) => event.type === 'node-started')?.label);
  expect(['run-started', 'run-retried', 'request-answered'].map(startedWith)).toEqual([
    ['analyse'],
    ['analyse'],
    ['implement', 'deploy'],
  ]);
  // One for each of those four calls, and one for each of the seven handlers that ended.
  expect(commits).toHaveLength(11);
});
