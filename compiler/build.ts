import type { Declared } from '../schemas/declaration/calls.js';
import { type Analysed, analyse } from './analyse.js';
import { checkProject } from './checks/index.js';
import { followsFromRuleFault } from './checks/rule-unproven.js';
import { isError } from './diagnostics/catalogue/index.js';
import { outputForeign, outputStale } from './diagnostics/catalogue/project.js';
import { diagnose, type Home, type Reported } from './diagnostics/diagnose.js';
import { shownPath } from './diagnostics/diagnostic.js';
import { manifestOf } from './emit/manifest.js';
import { type Output, outputsOf, writeOutputs } from './emit/outputs.js';
import { guardingExit } from './load/load-export.js';
import { type LoadedProject, type LoadedWorkflow, loadProject } from './load/project.js';
import { atWorkflow } from './lower/lowered.js';
import type { BuildRequest, BuildResult } from './result.js';

type Unit = LoadedWorkflow & Analysed & { readonly home: Home };

/** Load, lower, check and emit, in this process. */
export async function build({ cwd, paths, write, dryRun }: BuildRequest): Promise<BuildResult> {
  const project = await guardingExit(() => loadProject(cwd, paths));
  const units = project.workflows.map((loaded): Unit => {
    const analysed = analyse(loaded.call, loaded.configs);
    const home = { file: loaded.files.declaration, workflow: { name: analysed.workflow.name, call: loaded.call } };
    return { ...loaded, ...analysed, home };
  });
  const reported = findingsOf(project, units);

  const readable = units
    .filter(({ selected, structural }) => selected && structural.length === 0)
    .map((unit) => ({ ...unit, manifest: manifestOf(unit.workflow) }));
  const faulty = new Set(reported.filter(({ finding }) => isError(finding)).map(({ home }) => home));
  const sound = project.configured ? readable.filter(({ home }) => !faulty.has(home)) : [];
  const outputs = sound.flatMap((unit) => {
    const own = outputsOf(unit, unit.workflow, unit.manifest);
    reported.push(...staleness(cwd, unit, own, write));
    return own;
  });

  const { notFound } = project;
  const diagnostics = await diagnose(cwd, project.faults, reported);
  const ok = notFound === undefined && !diagnostics.some(isError);
  const written = ok && write && !dryRun ? await writeOutputs(outputs) : [];
  const workflows = readable.map(({ manifest, files }) => ({ name: manifest.name, manifest, files }));
  return { ok, diagnostics, workflows, written, notFound };
}

function findingsOf({ configs, complete }: LoadedProject, units: readonly Unit[]): Reported[] {
  const homes = new Map<Declared, Home>();
  // The workflows that were asked for come first in the list, and so have the last word here.
  for (const { call, workflow, home } of units.toReversed()) {
    for (const each of [call, ...workflow.rules.map(({ source }) => source.call)]) homes.set(each, home);
  }
  for (const { file, rules } of configs) for (const { call } of rules) homes.set(call, { file });
  const unselected = new Set(units.filter(({ selected }) => !selected).map(({ home }) => home));
  const concernsUs = (call: Declared | undefined): boolean => {
    const home = call && homes.get(call);
    return home !== undefined && !unselected.has(home);
  };

  const workflows = units.map(({ workflow }) => workflow);
  const shared = checkProject({ workflows, configRules: configs.flatMap(({ rules }) => rules), complete });
  const follows = followsFromRuleFault(shared);
  return [
    ...configs.flatMap(({ file, findings }) => findings.map((finding) => ({ finding, home: { file } }))),
    ...units.flatMap(({ selected, structural, semantic, home }) =>
      selected
        ? [...structural, ...semantic.filter((finding) => !follows(finding))].map((finding) => ({ finding, home }))
        : [],
    ),
    ...shared.flatMap((finding) => {
      const home = homes.get(finding.at.call);
      if (!home) throw new Error(`a finding of ${finding.code} points at neither a workflow nor a rule`);
      return concernsUs(finding.at.call) || concernsUs(finding.related?.at.call) ? { finding, home } : [];
    }),
  ];
}

/** One finding for a workflow at most. Compiling mends a stale file, but never replaces someone else's. */
function staleness(cwd: string, { workflow, home }: Unit, outputs: readonly Output[], write: boolean): Reported[] {
  const messages = outputs.flatMap(({ file, state }) => {
    if (state === 'foreign') return outputForeign(shownPath(cwd, file));
    return !write && (state === 'outdated' || state === 'edited') ? outputStale(shownPath(cwd, file), state) : [];
  });
  return messages
    .slice(0, 1)
    .map((message) => ({ finding: { ...message, labels: [], at: atWorkflow(workflow) }, home }));
}
