// Measures one feature through one door on one store.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadDefault } from '../engines.mjs';
import { DOORS } from './doors/index.mjs';
import { FEATURES } from './features/index.mjs';
import { STORES } from './stores.mjs';
import { handlersIn, withEngine } from './workspace.mjs';

function writeApp(folder, trials) {
  const projects = [...new Set(trials.map(({ project }) => project))];
  const imports = projects.map((project, n) => `import w${n} from '${pathToFileURL(handlersIn(project))}';\n`);
  const file = join(folder, 'app.ts');
  writeFileSync(file, `${imports.join('')}export default { workflows: [${projects.map((_, n) => `w${n}`)}] };`);
  return file;
}

/** Takes one trial of each size, in order, in one database and one opening of the door. The last may be profiled. */
async function takeTrials(cell, place, sizes, { workspace, signal }, profile) {
  const [feature, door, store] = [FEATURES[cell.feature], DOORS[cell.door], STORES[cell.store]];
  const trials = sizes.map((size) => ({
    ...workspace.project(feature, size),
    feature: cell.feature,
    id: `run-${randomUUID().slice(0, 8)}`,
    size,
    calls: door.startsProcesses ? 1 : feature.isLookup ? store.lookups : size,
  }));
  await withEngine(place, async (engine) => {
    for (const trial of feature.prepare ? trials : []) {
      const workflow = feature.storeless ?? (await loadDefault(handlersIn(trial.projectBefore ?? trial.project)));
      Object.assign(trial, await feature.prepare(engine, workflow, trial));
    }
  });

  const people = feature.people?.(Math.max(...sizes)) ?? [];
  const opened = await door.open({ place, app: writeApp(place.folder, trials), people, signal });
  const costs = [];
  try {
    for (const trial of trials) costs.push(await opened.measure(trial, trial === trials.at(-1) ? profile : undefined));
  } finally {
    await opened.close();
  }
  if (feature.verify) {
    await withEngine(place, async (engine) => {
      for (const trial of trials) await feature.verify(engine, trial);
    });
  }
  return costs;
}

async function measureSizes(cell, context) {
  const { workspace, server, profile } = context;
  const [feature, door, store] = [FEATURES[cell.feature], DOORS[cell.door], STORES[cell.store]];
  const [small, large] = [cell.size, cell.size * 10];
  // A command cannot be warmed up. What it costs at the least size is measured, so that it can be left out of the ratio.
  const least = door.startsProcesses && !feature.isLookup ? (feature.least ?? 1) : undefined;

  if (feature.fill) {
    const at = async (size, profiled) => {
      const place = await workspace.filledPlace(server, feature, size);
      return (await takeTrials(cell, place, door.startsProcesses ? [size] : [size, size], context, profiled)).at(-1);
    };
    return { fixed: least && (await at(least)), small: await at(small), large: await at(large, profile) };
  }
  const place = workspace.emptyPlace(server);
  const first = least === undefined ? Array(store.warmUps).fill(small) : [least];
  const costs = await takeTrials(cell, place, [...first, small, large], context, profile);
  rmSync(place.folder, { recursive: true });
  return { fixed: least === undefined ? undefined : costs[0], small: costs.at(-2), large: costs.at(-1) };
}

/** Gives `{ ms, MB }` for `small` and `large`, and for the `fixed` cost of a command. */
export async function measureCell(cell, { seconds, ...context }) {
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), seconds * 1000);
  const tooSlow = once(ending.signal, 'abort').then(() => Promise.reject(new Error(`it took over ${seconds} seconds`)));
  try {
    return await Promise.race([tooSlow, measureSizes(cell, { ...context, signal: ending.signal })]);
  } finally {
    clearTimeout(timer);
    // This also ends any process that a failure has left behind.
    ending.abort();
  }
}
