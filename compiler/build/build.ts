import type { Declared } from '../../schemas/declaration/calls.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import { type Analysed, analyse } from '../checks/analyse.js';
import { checkProject } from '../checks/index.js';
import { followsFromRuleFault } from '../checks/rule-unproven.js';
import { outputForeign, outputStale } from '../diagnostics/catalogue/project.js';
import { isError } from '../diagnostics/codes.js';
import { diagnose, type ProblemOrigin, type Reported } from '../diagnostics/diagnose.js';
import { shownPath } from '../diagnostics/diagnostic.js';
import { type GeneratedFile, generatedFilesOf, writeGeneratedFiles } from '../emit/generated-files.js';
import { manifestOf } from '../emit/manifest.js';
import { guardingExit } from '../load/load-export.js';
import { type LoadedProject, type LoadedWorkflow, loadProject } from '../load/project.js';
import { atWorkflow } from '../lower/lowered.js';
import type { BuildRequest, BuildResult } from './result.js';

type CheckedWorkflow = LoadedWorkflow & Analysed & { readonly origin: ProblemOrigin };

interface CheckedProject {
  readonly project: LoadedProject;
  readonly units: readonly CheckedWorkflow[];
  readonly reported: Reported[];
}

/** A workflow with the calls that declared it, which a `BuildResult` lacks because it is sent between processes. */
export type DeclaredWorkflow = CheckedWorkflow & { readonly manifest: Manifest };

/** Load, lower, check and emit, in this process. */
export async function build(request: BuildRequest): Promise<BuildResult> {
  return (await buildDeclared(request)).result;
}

export async function buildDeclared(
  request: BuildRequest,
): Promise<{ result: BuildResult; declared: DeclaredWorkflow[] }> {
  const { cwd, paths, write, dryRun, quiet, names } = request;
  const { project, units, reported } = (names && (await checkOnly(cwd, paths, names))) ?? (await check(cwd, paths));

  const readable = units
    .filter(({ selected, structural }) => selected && structural.length === 0)
    .map((unit) => ({ ...unit, manifest: manifestOf(unit.workflow) }));
  const faulty = new Set(reported.filter(({ problem }) => isError(problem)).map(({ origin }) => origin));
  const sound = project.configured ? readable.filter(({ origin }) => !faulty.has(origin)) : [];
  const generated = sound.flatMap((unit) => {
    const own = generatedFilesOf(unit, unit.workflow, unit.manifest);
    reported.push(...staleness(cwd, unit, own, write));
    return own;
  });

  const { notFound } = project;
  const diagnostics = quiet && isSound(project, reported) ? [] : await diagnose(cwd, project.faults, reported);
  const ok = notFound === undefined && !diagnostics.some(isError);
  const written = ok && write && !dryRun ? await writeGeneratedFiles(generated) : [];
  const workflows = readable.map(({ manifest, files }) => ({ name: manifest.name, manifest, files }));
  return { result: { ok, diagnostics, workflows, written, notFound }, declared: readable };
}

async function check(cwd: string, paths: readonly string[], names?: readonly string[]): Promise<CheckedProject> {
  const project = await guardingExit(() => loadProject(cwd, paths, names));
  const units = project.workflows.map((loaded): CheckedWorkflow => {
    const analysed = analyse(loaded.call, loaded.configs);
    const origin = { file: loaded.files.declaration, workflow: { name: analysed.workflow.name, call: loaded.call } };
    return { ...loaded, ...analysed, origin };
  });
  return { project, units, reported: problemsOf(project, units) };
}

/**
 * A short cut that can only succeed. A name that is not found may be computed, and a config's rule that selects nothing
 * here may select something elsewhere, so any fault is left to a check of the whole project.
 */
async function checkOnly(
  cwd: string,
  paths: readonly string[],
  names: readonly string[],
): Promise<CheckedProject | undefined> {
  const checked = await check(cwd, paths, names);
  const found = new Set(checked.units.map(({ workflow }) => workflow.name));
  return names.every((name) => found.has(name)) && isSound(checked.project, checked.reported) ? checked : undefined;
}

function isSound({ faults }: LoadedProject, reported: readonly Reported[]): boolean {
  return faults.length === 0 && !reported.some(({ problem }) => isError(problem));
}

function problemsOf({ configs, complete }: LoadedProject, units: readonly CheckedWorkflow[]): Reported[] {
  const origins = new Map<Declared, ProblemOrigin>();
  // A rule object may be shared. In reverse order, it ends up with a workflow that was asked for, as those come first.
  for (const { call, workflow, origin } of units.toReversed()) {
    for (const each of [call, ...workflow.rules.map(({ source }) => source.call)]) origins.set(each, origin);
  }
  for (const { file, rules } of configs) for (const { call } of rules) origins.set(call, { file });
  const unselected = new Set(units.filter(({ selected }) => !selected).map(({ origin }) => origin));
  const concernsUs = (call: Declared | undefined): boolean => {
    const origin = call && origins.get(call);
    return origin !== undefined && !unselected.has(origin);
  };

  const workflows = units.map(({ workflow }) => workflow);
  const shared = checkProject({ workflows, configRules: configs.flatMap(({ rules }) => rules), complete });
  const follows = followsFromRuleFault(shared);
  return [
    ...configs.flatMap(({ file, problems }) => problems.map((problem) => ({ problem, origin: { file } }))),
    ...units.flatMap(({ selected, structural, semantic, origin }) =>
      selected
        ? [...structural, ...semantic.filter((problem) => !follows(problem))].map((problem) => ({ problem, origin }))
        : [],
    ),
    ...shared.flatMap((problem) => {
      const origin = origins.get(problem.at.call);
      if (!origin) throw new Error(`a problem of ${problem.code} points at neither a workflow nor a rule`);
      return concernsUs(problem.at.call) || concernsUs(problem.related?.at.call) ? { problem, origin } : [];
    }),
  ];
}

/** One problem for a workflow at most. Compiling rewrites a stale file, but never replaces someone else's. */
function staleness(
  cwd: string,
  { workflow, origin }: CheckedWorkflow,
  generated: readonly GeneratedFile[],
  write: boolean,
): Reported[] {
  const messages = generated.flatMap(({ file, state }) => {
    if (state === 'foreign') return outputForeign(shownPath(cwd, file));
    return !write && (state === 'outdated' || state === 'edited') ? outputStale(shownPath(cwd, file), state) : [];
  });
  return messages
    .slice(0, 1)
    .map((message) => ({ problem: { ...message, labels: [], at: atWorkflow(workflow) }, origin }));
}
