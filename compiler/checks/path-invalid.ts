import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { formShape, itemKeyFault, optionFault, type PathOption, pathFaults } from '../analysis/path-faults.js';
import * as say from '../diagnostics/catalogue/paths.js';
import { keyOf, type Place, type Problem, within } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { atApprovers, atNode, atWorkflow, type Lowered } from '../lower/lowered.js';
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
        return { ...say.pathInvalid(fault, reader), labels, at: placeOf(workflow, node, fault) };
      });
    const fault = node.kind === 'each' && !unreliable.has(label) && itemKeyFault(model, node);
    if (!fault) return [...problems, ...prefillsUnknown(workflow, node)];
    const option = node.key === undefined ? 'over' : 'key';
    return [{ ...say.itemKeyInvalid(node, fault), labels, at: atNode(workflow, label, option) }];
  });
  return [...exclusiveInvalid(workflow, analysis), ...ofNodes];
}

function placeOf(workflow: Lowered, node: ManifestNode, written: PathOption): Place {
  if (written.option === 'from') return within(atApprovers(workflow, node), 'from');
  return atNode(workflow, node.label, written.option, ...(written.option === 'prefill' ? [written.field] : []));
}

function prefillsUnknown(workflow: Lowered, node: ManifestNode): Problem[] {
  if (node.kind !== 'approval' || !node.form) return [];
  const { label, prefill = {} } = node;
  return Object.keys(prefill)
    .filter((field) => formShape(node, [field]).variants.length === 0)
    .map((field) => ({
      ...say.prefillUnknown(label, field, formShape(node, [])),
      labels: [label],
      at: keyOf(atNode(workflow, label, 'prefill', field)),
    }));
}

function exclusiveInvalid(workflow: Lowered, { model }: Analysis): Problem[] {
  const { exclusive: path } = workflow;
  if (typeof path !== 'string') return [];
  const fault = optionFault(model, { option: 'exclusive', path }, []);
  return fault ? [{ ...say.pathInvalid(fault, say.AT_START), labels: [], at: atWorkflow(workflow, 'exclusive') }] : [];
}
