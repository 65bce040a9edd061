import { CONFIG_FILE } from '../../../schemas/declaration/stamp.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import type { Message } from '../finding.js';
import { describeValue, quote } from '../words.js';

export const projectCodes = {
  'load-failed': {
    severity: 'error',
    summary:
      'A declaration or a config could not be run, or its default export is not what it should be. The compiler runs each one as an ordinary module.',
  },
  'workflow-duplicate': {
    severity: 'error',
    summary: 'Two workflows have one name, letter case aside. Runs and commands find a workflow by its name.',
  },
  'workflow-empty': { severity: 'error', summary: 'A workflow has no nodes, so every run would pass at once.' },
  'output-stale': {
    severity: 'error',
    summary:
      'Generated files exist and no longer match the declaration or the config. They are compared by content, so a formatter or a change of line endings does not make them stale.',
  },
} as const;

export function workflowDuplicate(name: string): Message {
  return {
    code: 'workflow-duplicate',
    message: `two workflows are named ${quote(name)}`,
    help: 'rename one of them',
  };
}

export function workflowEmpty(name: string): Message {
  return {
    code: 'workflow-empty',
    message: `workflow ${quote(name)} has no nodes`,
    help: "list at least one: steps: [step('build')]",
  };
}

export function workflowTooLarge(name: string, nodes: number): Message {
  const [count, limit] = [nodes, LIMITS.nodes].map((number) => number.toLocaleString('en'));
  return {
    code: 'option-invalid',
    message: `workflow ${quote(name)} has ${count} nodes, and the limit is ${limit}`,
    help: 'split it into several workflows, or loop over the items inside one step',
  };
}

export function moduleThrew(file: string, reason: string): Message {
  return {
    code: 'load-failed',
    message: `${file} could not be loaded: ${reason}`,
    help: 'fix this first: the compiler runs the file, and all that it imports, to read it',
  };
}

export function exportWrong(file: string, builder: 'workflow' | 'defineConfig', exported: unknown): Message {
  const fault = exported === undefined ? 'has no default export' : `exports ${describeValue(exported)} by default`;
  const call = builder === 'workflow' ? "workflow('name', { steps: [...] })" : 'defineConfig({ rules: [...] })';
  return { code: 'load-failed', message: `${file} ${fault}`, help: `write: export default ${call}` };
}

export function configMisnamed(file: string): Message {
  return {
    code: 'load-failed',
    message: `${file} is not read, so its rules would guard nothing`,
    help: `rename it to ${CONFIG_FILE}`,
  };
}

export function outputStale(file: string, state: 'outdated' | 'edited'): Message {
  const faults = {
    outdated: 'no longer matches the declaration and its config',
    edited: 'has been edited since it was generated',
  };
  return { code: 'output-stale', message: `${file} ${faults[state]}`, help: 'run `remand compile`' };
}

export function outputForeign(file: string): Message {
  return {
    code: 'output-stale',
    message: `${file} was not written by Remand, and compiling would overwrite it`,
    help: 'move or delete that file, or rename the declaration',
  };
}
