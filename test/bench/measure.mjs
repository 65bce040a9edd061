import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, totalmem } from 'node:os';
import { join } from 'node:path';

const here = import.meta.dirname;

const memory = Math.round(totalmem() / 2 ** 30);
export const MACHINE = `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, ${memory} GiB, load ${loadavg()[0]}`;

export const show = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
export const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];

export function node(words, cwd, status = 0) {
  const env = { ...process.env, MASTRA_TELEMETRY_DISABLED: '1', LANGSMITH_TRACING: 'false' };
  const began = performance.now();
  const result = spawnSync(process.execPath, words, { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (result.status !== status) throw new Error(`node ${words.join(' ')} failed:\n${result.stdout}${result.stderr}`);
  return { ...result, milliseconds: performance.now() - began };
}

const PEAK_MEMORY = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

export function nodeWithPeak(words, cwd) {
  const result = node(['--import', PEAK_MEMORY, ...words], cwd);
  return { ...result, MB: Number(result.stderr.trim().split('\n').at(-1)) / 1000 };
}

/** One sample: a fresh process, on a fresh database unless `options` names one. */
export function sampler(project) {
  return (contestant, work, options = {}) =>
    () => {
      const folder = mkdtempSync(join(project, 'sample-'));
      const schema = `bench_${randomUUID().slice(0, 8)}`;
      const settings = JSON.stringify({ db: join(folder, 'bench.db'), schema, ...options });
      const { stdout } = node(['--expose-gc', join(here, 'sample.mjs'), contestant, work, settings], project);
      rmSync(folder, { recursive: true });
      return JSON.parse(stdout.trim().split('\n').at(-1));
    };
}

export const ratios =
  (medians, unit, subject) =>
  (other, bound, otherUnit = unit) => ({
    what: `${subject} / ${other}, ${unit}`,
    value: medians[subject][unit] / medians[other][otherUnit],
    ...bound,
  });
