// Usage: npm run bench -- grid [--store NAME] [--door NAME] [--feature NAME] [--size N] [--samples N] [--profile]
//
// --store, --door, --feature   choose cells. Each may be repeated, or list several names with commas
// --size N                     the small size, in place of the feature's own
// --samples N                  medians of so many goes at each cell. Default: 1
// --timeout SECONDS            after which a go counts as failed. Default: 180
// --profile                    saves a CPU profile of the large size of each cell, and prints its hottest functions.
//                              Profiling slows that size down, so take the ratios from a run without it
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { MACHINE } from '../measure.mjs';
import { measureCell } from './cell.mjs';
import { DOORS } from './doors/index.mjs';
import { FEATURES } from './features/index.mjs';
import { failureOf, hottestIn, LEGEND, nameOf, rowOf, summarise, worstOf } from './report.mjs';
import { STORES } from './stores.mjs';
import { Workspace } from './workspace.mjs';

const [names, number] = [{ type: 'string', multiple: true }, { type: 'string' }];
const { values } = parseArgs({
  options: {
    store: names,
    door: names,
    feature: names,
    size: number,
    samples: number,
    timeout: number,
    profile: { type: 'boolean' },
  },
});

function choose(option, known) {
  const chosen = values[option]?.flatMap((text) => text.split(',')) ?? Object.keys(known);
  const unknown = chosen.find((name) => !Object.hasOwn(known, name));
  if (unknown === undefined) return chosen;
  throw new Error(`there is no ${option} "${unknown}": choose from ${Object.keys(known).join(', ')}`);
}

function countOf(option) {
  if (values[option] === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(values[option])) throw new Error(`--${option} takes a whole number above 0`);
  return Number(values[option]);
}

const [stores, doors, features] = [choose('store', STORES), choose('door', DOORS), choose('feature', FEATURES)];
const [size, samples = 1, seconds = 180] = ['size', 'samples', 'timeout'].map(countOf);
const profiles = values.profile && mkdtempSync(join(tmpdir(), 'remand-profiles-'));
const [results, failures, leftOut] = [[], [], new Set()];

function whyLeftOut({ store, door, feature }) {
  const { needs, storeless } = FEATURES[feature];
  const [lack, missing] = [DOORS[door].lacks[needs], STORES[store].missing?.()];
  if (lack) return `${feature} through ${door}: ${lack}`;
  if (storeless && store !== stores[0]) return `${feature} on ${store}: ${storeless}`;
  return missing && `everything on ${store}: ${missing}`;
}

function cellsOn(store) {
  const sizeOf = (feature) => size ?? STORES[store].sizeOf?.(feature) ?? feature.size;
  return features
    .flatMap((feature) => doors.map((door) => ({ store, door, feature, size: sizeOf(FEATURES[feature]) })))
    .filter((cell) => {
      const reason = whyLeftOut(cell);
      if (reason) leftOut.add(reason);
      return !reason;
    });
}

async function runCell(cell, context) {
  const profile = profiles && join(profiles, `${cell.store}-${cell.door}-${cell.feature}.cpuprofile`);
  try {
    const taken = [];
    while (taken.length < samples) taken.push(await measureCell(cell, { ...context, seconds, profile }));
    results.push(summarise(cell, taken));
    console.log(rowOf(results.at(-1)));
    if (profile) console.log([...hottestIn(profile, 20), `  ${profile}\n`].join('\n'));
  } catch (thrown) {
    failures.push(nameOf(cell));
    console.log(failureOf(cell, thrown));
  }
}

console.log(`${MACHINE}\n${LEGEND}`);
const workspace = new Workspace(mkdtempSync(join(tmpdir(), 'remand-grid-')));
try {
  for (const store of stores) {
    const cells = cellsOn(store);
    if (cells.length === 0) continue;
    const server = { name: store, ...(await STORES[store].start(workspace.root)) };
    try {
      for (const cell of cells) await runCell(cell, { workspace, server });
    } finally {
      await server.stop?.();
    }
  }
} finally {
  rmSync(workspace.root, { recursive: true, force: true });
}

const sections = { 'Left out': [...leftOut], Failed: failures, 'The worst ratios': worstOf(results, 10) };
for (const [title, lines] of Object.entries(sections)) {
  if (lines.length > 0) console.log(`\n${title}:\n${lines.map((line) => `  ${line}`).join('\n')}`);
}
console.log(`\n${results.length} cells measured in ${Math.round(process.uptime())} seconds.`);
// The set-up of a cell that timed out may still be running.
process.exit(failures.length > 0 ? 1 : 0);
