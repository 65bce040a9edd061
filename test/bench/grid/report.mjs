import { readFileSync } from 'node:fs';
import { median, show } from '../measure.mjs';
import { FEATURES } from './features/index.mjs';

/** Less than this is noise, so a ratio never divides by less. */
const LEAST_MB = 5;
const LEAST_SHARE_OF_FIXED_MS = 0.2;

export const nameOf = ({ store, door, feature }) => `${store.padEnd(9)}${door.padEnd(8)}${feature.padEnd(13)}`;
const columns = (...cells) => cells.map((cell) => String(cell).padStart(9)).join('');

export const LEGEND = `Each feature runs at a size and at ten times that. A ratio should be at most 12, or 2 for a lookup.
MB is the most heap added, and counts as at least ${LEAST_MB} in a ratio. "fixed" is what a command takes at the least size:
the ratio leaves it out, and counts the rest as at least ${LEAST_SHARE_OF_FIXED_MS} of it. A lookup shows the median call, or one whole command.

${nameOf({ store: 'store', door: 'door', feature: 'feature' })}${columns('size', 'fixed ms', 'ms', '10×, ms', 'ratio', 'MB', '10×, MB', 'ratio', 'bound')}`;

export function summarise(cell, samples) {
  const of = (size, unit) => median(samples.map((sample) => sample[size]?.[unit] ?? 0));
  const fixed = of('fixed', 'ms');
  const ms = [of('small', 'ms'), of('large', 'ms')];
  const MB = ['small', 'large'].map((size) => Math.max(0, of(size, 'MB') - of('fixed', 'MB')));
  const ratio = ([small, large], least) => Math.max(large, least) / Math.max(small, least);
  const ratios = {
    time: ratio([ms[0] - fixed, ms[1] - fixed], fixed * LEAST_SHARE_OF_FIXED_MS),
    memory: ratio(MB, LEAST_MB),
  };
  return { ...cell, fixed, ms, MB, ratios, bound: FEATURES[cell.feature].isLookup ? 2 : 12 };
}

export function rowOf({ fixed, ms, MB, ratios, bound, ...cell }) {
  const [time, memory] = [ratios.time.toFixed(1), ratios.memory.toFixed(1)];
  const megabytes = MB.map((value) => value.toFixed(1));
  const figures = columns(
    show(cell.size),
    fixed ? show(fixed) : '',
    ...ms.map(show),
    time,
    ...megabytes,
    memory,
    bound,
  );
  const verdict = Math.max(ratios.time, ratios.memory) > bound ? 'OVER' : '    ';
  return `${nameOf(cell)}${figures} ${verdict} ${FEATURES[cell.feature].counts}`;
}

export const failureOf = (cell, { message }) => `${nameOf(cell)}FAILED: ${message.trim().replaceAll('\n', '\n    ')}`;

export function worstOf(results, count) {
  return results
    .flatMap((result) => Object.entries(result.ratios).map(([what, ratio]) => ({ ...result, what, ratio })))
    .sort((left, right) => right.ratio / right.bound - left.ratio / left.bound)
    .slice(0, count)
    .map(({ what, ratio, bound, ...cell }) => `${nameOf(cell)}${columns(what, ratio.toFixed(1))} (at most ${bound})`);
}

/** The functions of a CPU profile that took the most time themselves, or in native code that they called. */
export function hottestIn(file, count) {
  const { nodes, samples, timeDeltas } = JSON.parse(readFileSync(file, 'utf8'));
  const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
  const callers = new Map(nodes.flatMap(({ callFrame, children = [] }) => children.map((id) => [id, callFrame])));
  const times = new Map();
  for (const [index, id] of samples.entries()) {
    // V8 gives all of an addon's functions one name, so their caller says more.
    const isNative = !frames.get(id).url && callers.get(id)?.url;
    const { functionName, url, lineNumber } = isNative ? callers.get(id) : frames.get(id);
    if (url === 'node:inspector') continue;
    const where = url && `${url.replace(/.*\/(?=node_modules\/)|.*?\/(?=dist\/)/, '')}:${lineNumber + 1}`;
    const name = `${isNative ? 'native code in ' : ''}${functionName || '(anonymous)'} ${where}`;
    times.set(name, (times.get(name) ?? 0) + timeDeltas[index] / 1000);
  }
  const hottest = [...times].sort((left, right) => right[1] - left[1]).slice(0, count);
  return hottest.map(([name, ms]) => `${columns(show(ms))} ms  ${name}`);
}
