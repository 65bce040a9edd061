import { CONFIG_FILE } from '../../../schemas/declaration/stamp.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import type { Wording } from '../problem.js';
import { describeValue, quote } from '../words.js';

export function workflowDuplicate(name: string): Wording {
  return {
    code: 'workflow-duplicate',
    message: `two workflows are named ${quote(name)}`,
    help: 'rename one of them',
  };
}

export function workflowEmpty(name: string): Wording {
  return {
    code: 'workflow-empty',
    message: `workflow ${quote(name)} has no nodes`,
    help: "list at least one: steps: [step('build')]",
  };
}

export function workflowTooLarge(name: string, nodes: number): Wording {
  const [count, limit] = [nodes, LIMITS.nodes].map((number) => number.toLocaleString('en'));
  return {
    code: 'option-invalid',
    message: `workflow ${quote(name)} has ${count} nodes, and the limit is ${limit}`,
    help: 'split it into several workflows, or loop over the items inside one step',
  };
}

export function moduleThrew(file: string, reason: string): Wording {
  return {
    code: 'load-failed',
    message: `${file} could not be loaded: ${reason}`,
    help: 'fix this first: the compiler runs the file, and all that it imports, to read it',
  };
}

export function exportWrong(file: string, builder: 'workflow' | 'defineConfig', exported: unknown): Wording {
  const fault = exported === undefined ? 'has no default export' : `exports ${describeValue(exported)} by default`;
  const call = builder === 'workflow' ? "workflow('name', { steps: [...] })" : 'defineConfig({ rules: [...] })';
  return { code: 'load-failed', message: `${file} ${fault}`, help: `write: export default ${call}` };
}

export function configMisnamed(file: string): Wording {
  return {
    code: 'load-failed',
    message: `${file} is not read, so its rules would guard nothing`,
    help: `rename it to ${CONFIG_FILE}`,
  };
}

export function outputStale(file: string, state: 'outdated' | 'edited'): Wording {
  const faults = {
    outdated: 'no longer matches the declaration and its config',
    edited: 'has been edited since it was generated',
  };
  return { code: 'output-stale', message: `${file} ${faults[state]}`, help: 'run `remand compile`' };
}

export function outputForeign(file: string): Wording {
  return {
    code: 'output-stale',
    message: `${file} was not written by Remand, and compiling would overwrite it`,
    help: 'move or delete that file, or rename the declaration',
  };
}
