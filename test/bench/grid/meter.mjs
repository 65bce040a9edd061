// Loaded with --import into the process that a door measures. It reports the most heap, with buffers, that survived a
// garbage collection. Resident memory would not do: it seldom shrinks, so a warm-up would hide what a small size adds.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { GCProfiler, getHeapStatistics } from 'node:v8';
import { isMainThread } from 'node:worker_threads';

function heapNow() {
  globalThis.gc();
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

function startProfile(file) {
  const session = new Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.start');
  return () => session.post('Profiler.stop', (_error, { profile }) => writeFileSync(file, JSON.stringify(profile)));
}

/** Gives a function that stops watching and returns the peak, in bytes. */
function watch(profile) {
  const stopProfile = profile ? startProfile(profile) : undefined;
  const collections = new GCProfiler();
  collections.start();
  return () => {
    const heaps = collections.stop().statistics.map(({ afterGC }) => afterGC.heapStatistics);
    stopProfile?.();
    return heaps.reduce((peak, heap) => Math.max(peak, heap.usedHeapSize + heap.externalMemory), 0);
  };
}

/** A command is measured from its start to its exit. */
function meterCommand({ report, profile }) {
  const stop = watch(profile);
  process.on('exit', () => writeFileSync(report, String(stop() / 1e6)));
}

/** A process that stays is measured between two messages. */
function meterOnDemand() {
  let before;
  let stop;
  process.on('message', ({ meter, profile }) => {
    if (meter === 'start') {
      before = heapNow();
      stop = watch(profile);
      process.send({});
    }
    if (meter === 'stop') process.send({ MB: Math.max(0, stop() - before, heapNow() - before) / 1e6 });
  });
  process.on('disconnect', () => process.exit(1));
}

if (isMainThread) {
  if (process.send) meterOnDemand();
  else meterCommand(JSON.parse(process.env.GRID_METER));
}
