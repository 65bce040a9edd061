import { analyse } from '../../compiler/checks/analyse.js';
import { checkProject } from '../../compiler/checks/index.js';
import { CODES, isError } from '../../compiler/diagnostics/codes.js';
import { manifestOf } from '../../compiler/emit/manifest.js';
import { lowerConfig } from '../../compiler/lower/config.js';
import { defineWorkflow, implementWorkflow } from '../../runtime/define-workflow.js';
import { stampOf } from '../../schemas/declaration/stamp.js';

function inMemory(declaration, config) {
  const lowered = config ? [lowerConfig(config)] : [];
  const configs = lowered.map((each) => each.config);
  const { workflow, structural, semantic } = analyse(declaration, configs);
  const project = { workflows: [workflow], configRules: configs.flatMap((each) => each.rules), complete: true };
  return {
    workflow,
    structural: [...lowered.flatMap((each) => each.problems), ...structural],
    semantic: [...semantic, ...checkProject(project)],
  };
}

/** Every problem, as `{ code, severity, message, help, witness, labels }`. */
export function diagnose(declaration, config = undefined) {
  const { structural, semantic } = inMemory(declaration, config);
  return [...structural, ...semantic].map(({ at: _at, related: _related, ...problem }) => ({
    ...problem,
    severity: CODES[problem.code].severity,
  }));
}

/** Compiles a declaration in memory. With `unchecked`, only structural errors stop it. `tolerate` lists codes. */
export function build(declaration, handlers = undefined, { config, unchecked = false, tolerate = [] } = {}) {
  const { workflow, structural, semantic } = inMemory(declaration, config);
  const errors = [...structural, ...(unchecked ? [] : semantic)].filter(
    (error) => isError(error) && !tolerate.includes(error.code),
  );
  if (errors.length > 0) throw new Error(errors.map(({ code, message }) => `${code}: ${message}`).join('\n'));
  const manifest = manifestOf(workflow);
  const configs = config ? [config] : [];
  const defined = defineWorkflow({ declaration, configs, manifest, stamp: stampOf(declaration, configs, manifest) });
  return handlers ? implementWorkflow(defined, handlers) : defined;
}
