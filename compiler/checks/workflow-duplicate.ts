import * as say from '../diagnostics/catalogue/project.js';
import type { Problem } from '../diagnostics/problem.js';
import { atWorkflow, type Lowered } from '../lower/lowered.js';
import type { Project } from './check.js';

export function workflowDuplicate({ workflows }: Project): Problem[] {
  const firsts = new Map<string, Lowered>();
  return workflows.flatMap((workflow) => {
    const key = workflow.name.toLowerCase();
    const first = firsts.get(key);
    if (!first) firsts.set(key, workflow);
    if (!first || key === '') return [];
    const related = { at: atWorkflow(first), message: 'first used here' };
    return { ...say.workflowDuplicate(workflow.name), labels: [], at: atWorkflow(workflow), related };
  });
}
