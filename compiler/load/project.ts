import { dirname } from 'node:path';
import type { Declared } from '../../schemas/declaration/calls.js';
import type { FileFault } from '../diagnostics/diagnostic.js';
import { Configs, type LoadedConfig } from './configs.js';
import { discover, filesOf, type IncludeOf, inFolder, mayConcern, type WorkflowFiles } from './discover.js';
import { loadExport } from './load-export.js';
import { type Tsconfig, Tsconfigs } from './tsconfigs.js';

export interface LoadedWorkflow {
  readonly call: Declared<'workflow'>;
  readonly files: WorkflowFiles;
  readonly configs: readonly LoadedConfig[];
  readonly tsconfig: Tsconfig | undefined;
  /** False for one that was loaded only because a config's rule may select something in it. */
  readonly selected: boolean;
}

export interface LoadedProject {
  readonly workflows: readonly LoadedWorkflow[];
  readonly configs: readonly LoadedConfig[];
  readonly faults: readonly FileFault[];
  /** Whether every declaration could be loaded. */
  readonly complete: boolean;
  /** Whether every config could be loaded, and was written rightly. */
  readonly configured: boolean;
  readonly notFound?: string;
}

/** With `names`, it loads only the declarations that may concern them, as if the project had no others. */
export async function loadProject(
  cwd: string,
  paths: readonly string[],
  names?: readonly string[],
): Promise<LoadedProject> {
  const configs = new Configs(cwd);
  const tsconfigs = new Tsconfigs();
  const includeOf: IncludeOf = async (folder) => {
    const [nearest] = await configs.above(folder);
    return nearest?.include && { file: nearest.file, patterns: nearest.include };
  };
  const load = (files: readonly string[], selected: boolean) =>
    Promise.all(
      files.map(async (file) => ({
        ...(await loadExport(file, 'workflow', cwd)),
        files: filesOf(file),
        configs: await configs.above(dirname(file)),
        selected,
      })),
    );

  const { files, notFound } = await discover(cwd, paths, includeOf);
  const chosen = await load(names ? files.filter((file) => mayConcern(file, names)) : files, true);
  const guarding = [...new Set(chosen.flatMap((workflow) => workflow.configs))];
  // Looking for files may have loaded a config that guards none of them: its faults count, but not its rules.
  const faults = [...configs.faults, ...chosen.flatMap(({ fault }) => fault ?? [])];
  const relevant = configs.loaded.filter((config) => guarding.includes(config) || config.problems.length > 0);
  const configured = configs.faults.length === 0 && relevant.every(({ problems }) => problems.length === 0);

  const withRules = names ? [] : guarding.filter(({ rules }) => rules.length > 0);
  const guarded = await Promise.all(withRules.map(({ file }) => inFolder(dirname(file), includeOf)));
  const known = new Set(files);
  const others = await load(
    [...new Set(guarded.flat())].filter((file) => !known.has(file)),
    false,
  );
  const all = [...chosen, ...others];
  return {
    workflows: all.flatMap(({ call, fault: _, ...workflow }) =>
      call ? { call, ...workflow, tsconfig: tsconfigs.read(workflow.files.declaration) } : [],
    ),
    configs: relevant,
    faults,
    complete: all.every(({ call }) => call !== undefined),
    configured,
    notFound: configured ? notFound : undefined,
  };
}
