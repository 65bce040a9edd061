import assert from 'node:assert/strict';

const isLast = ({ type, failure, final }) =>
  ['run-passed', 'run-declined', 'run-cancelled'].includes(type) || (type === 'run-failed' && (failure || final));

/** After no commit do two runs hold one key, and a run takes it only after those that came before it. */
export function checkExclusion(logs, { exclusive }, witness) {
  if (!exclusive) return;
  const runs = logs.map((log) => {
    const [{ runId, input }] = log;
    const momentOf = (event) =>
      event ? witness.moments.findIndex((lengths) => lengths[runId] >= event.seq) : Infinity;
    const [came, took, left] = [log[0], log.find(({ type }) => type === 'run-dequeued'), log.find(isLast)].map(
      momentOf,
    );
    return { runId, key: exclusive === true || input.tag, came, took, left };
  });
  for (const run of runs) {
    for (const other of runs.filter(({ runId, key }) => runId !== run.runId && key === run.key)) {
      if (other.came < run.came && other.left > run.came) witness.count('run queued');
      if (run.took === Infinity) continue;
      assert(other.took > run.took || other.left <= run.took, `${run.runId} and ${other.runId} held one key`);
      assert(other.came >= run.came || other.left <= run.took, `${run.runId} overtook ${other.runId}`);
    }
  }
}
