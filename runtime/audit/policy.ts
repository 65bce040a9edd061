import { describeCondition } from '../../schemas/manifest/condition-text.js';
import { describeApprovers } from '../../schemas/manifest/field-types.js';
import type { ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import {
  approversOf,
  conditionOf,
  conditionOption,
  hasUndo,
  isGate,
  isIrreversible,
} from '../../schemas/manifest/nodes.js';
import { isComputed, quorumOf } from '../../schemas/manifest/people.js';
import { describeRule } from '../../schemas/manifest/rule-text.js';
import { counted } from '../../schemas/values/text.js';
import type { Plan } from '../machine/index.js';
import { toolLayout } from '../presentation/calls.js';
import type { AuditRow } from './row.js';

type Control = Omit<AuditRow, 'type' | 'workflow'>;

/** A row for one version of a workflow, and one for each of its controls, with all that the manifest says of it. */
export function policyRows({ manifest, digest }: Plan): AuditRow[] {
  const { name: workflow, fingerprint, nodes, rules } = manifest;
  const { toolOf } = toolLayout([manifest]);
  const controls = [
    { detail: `workflow with the fingerprint ${fingerprint}` },
    ...nodes.flatMap((node) => ofNode(node, node.kind === 'tool' ? node.label : toolOf.get(node.label))),
    ...rules.map(ofRule),
  ];
  return controls.map((control) => ({ workflow, type: 'policy', ...control, manifest: digest }));
}

function ofNode(node: ManifestNode, tool: string | undefined): Control[] {
  const condition = conditionOf(node);
  const words = [
    isIrreversible(node) ? 'irreversible step' : node.kind,
    node.scope !== undefined && `for each ${tool ? 'call' : 'item'} of ${node.scope}`,
    hasUndo(node) && 'with an undo',
    isGate(node) && node.final === 'decline' && 'a no declines',
    condition && `${conditionOption(node)} ${describeCondition(condition)}`,
  ];
  const control = (...more: (string | false | undefined)[]): Control => ({
    label: node.label,
    tool,
    detail: [...words, ...more].filter(Boolean).join(', '),
    approvers: listOf(approversOf(node)),
    value: node,
  });
  switch (node.kind) {
    case 'step':
      return node.irreversible || node.undo || node.suspend ? [{ ...control(), question: node.suspend?.question }] : [];
    case 'check':
    case 'wait':
    case 'each':
      return [control()];
    case 'tool':
      return [control(`called by ${node.caller}`, `at most ${counted(node.maxCalls, 'call')}`)];
    case 'approval': {
      const { question, quorum, delegable, recall, excludeStarter, distinctFrom, escalate } = node;
      const bars = [
        quorum === 'all' && 'everyone listed',
        delegable && `seats may be handed to ${delegable.join(' or ')}`,
        excludeStarter && 'not the starter',
        recall && 'the starter may say no',
        distinctFrom && `nobody who approved ${distinctFrom.join(' or ')}`,
      ];
      return [
        {
          ...control(...bars, escalate && `escalates to ${escalate.to.join(' and ')}`),
          question,
          quorum: quorumOf(node),
        },
      ];
    }
  }
}

function ofRule(rule: ManifestRule): Control {
  const { id, guards, status, mode, when } = rule;
  const demands = new Set(guards.map((label) => describeRule(rule, label)));
  const scope = when ? `, when ${describeCondition(when)}` : '';
  const detail = `rule (${status === 'proved' ? status : mode})${scope}: ${[...demands].join('; ')}`;
  return { rules: [id], detail, approvers: listOf(rule.approvers), value: rule };
}

function listOf(approvers: ReturnType<typeof approversOf>): readonly string[] | undefined {
  if (isComputed(approvers)) return [describeApprovers(approvers)];
  return approvers === 'starter' ? ['the starter'] : approvers;
}
