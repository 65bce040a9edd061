import { itemKeyFault, optionFault, pathFaults } from '../analysis/path-faults.js';
import * as say from '../diagnostics/catalogue/paths.js';
import type { Problem } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { atNode, atWorkflow, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';
import { isOwnFault, readerOf } from './condition-invalid.js';

export function pathInvalid(workflow: Lowered, analysis: Analysis): Problem[] {
  const { model, unreliable } = analysis;
  const ofNodes = workflow.nodes.flatMap((node): Problem[] => {
    const { label } = node;
    const labels = [label];
    const problems = pathFaults(model, node)
      .filter(({ fault, path }) => isOwnFault(workflow, { fault, key: path }, labels))
      .map((fault) => {
        const reader = readerOf(workflow, `\`${fault.option}\` of ${quote(label)}`, label);
        return { ...say.pathInvalid(fault, reader), labels, at: atNode(workflow, label, fault.option) };
      });
    const fault = node.kind === 'each' && !unreliable.has(label) && itemKeyFault(model, node);
    if (!fault) return problems;
    const option = node.key === undefined ? 'over' : 'key';
    return [{ ...say.itemKeyInvalid(node, fault), labels, at: atNode(workflow, label, option) }];
  });
  return [...exclusiveInvalid(workflow, analysis), ...ofNodes];
}

function exclusiveInvalid(workflow: Lowered, { model }: Analysis): Problem[] {
  const { exclusive: path } = workflow;
  if (typeof path !== 'string') return [];
  const fault = optionFault(model, { option: 'exclusive', path }, []);
  return fault ? [{ ...say.pathInvalid(fault, say.AT_START), labels: [], at: atWorkflow(workflow, 'exclusive') }] : [];
}
