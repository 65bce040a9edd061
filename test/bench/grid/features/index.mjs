// A feature is a workflow of a given size, and a scenario. One go at that scenario is a trial.
//
//   counts, size       what the size counts, and the small size. Temporal takes a tenth, or `sizeOnTemporal`
//   workflow(size)     the source of its `options` and `handlers`. `before(size)` is an earlier version of it
//   prepare(engine, workflow, trial)   set-up, through the library and not timed. What it returns joins the trial
//   act(door, trial)   what is timed
//   verify(engine, trial)              checks, afterwards, what `act` could not see for itself
//   needs              a call that some doors lack
//   fill(engine, workflow, size, atOnce)   makes the size that of the store, which features with the same `fill` share
//   isLookup           `act(door, trial, n)` makes the nth of its calls, whose cost should not depend on the size
//
// A trial has its run's `id`, its `size`, the `workflow`'s name, and the most `calls` that `act` should make.
import { median } from '../../measure.mjs';
import { ANSWERS } from './answers.mjs';
import { BACKLOG } from './backlog.mjs';
import { CHANGES } from './changes.mjs';
import { LONG_RUNS } from './long-runs.mjs';
import { WORK } from './work.mjs';

export const FEATURES = { ...WORK, ...ANSWERS, ...CHANGES, ...LONG_RUNS, ...BACKLOG };

/** A lookup is so short that one pause would swamp a sum, so it gives the median of its calls. */
export async function timeAct(door, trial) {
  const { act, isLookup } = FEATURES[trial.feature];
  const times = [];
  while (times.length < (isLookup ? trial.calls : 1)) {
    const began = performance.now();
    await act(door, trial, times.length);
    times.push(performance.now() - began);
  }
  return median(times);
}
