import { splitKey } from '../../schemas/manifest/condition.js';
import { approversOf } from '../../schemas/manifest/nodes.js';
import { type FixedApprovers, isComputed, nameKey } from '../../schemas/manifest/people.js';
import { isApproval } from '../analysis/kinds.js';
import { approverSuspicious, type Lookalike, type NameOption } from '../diagnostics/catalogue/approvers.js';
import { type Place, type Problem, within } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { atApprovers, atNode, atRule, atWorkflow, type Lowered, type RuleSource } from '../lower/lowered.js';
import type { Project } from './check.js';

/** One list of approvers, as it is written. */
interface NameList {
  readonly owner: string;
  readonly labels: readonly string[];
  readonly option?: NameOption;
  readonly names: FixedApprovers | 'anyone';
  readonly at: Place;
}

export function approversSuspicious(workflow: Lowered): Problem[] {
  const ofNodes = workflow.nodes.flatMap((node): NameList[] => {
    const { label } = node;
    const asker = { owner: `${node.kind} ${quote(label)}`, labels: [label] };
    const escalated = isApproval(node) ? node.escalate?.to : undefined;
    const [approvers, at] = [approversOf(node), atApprovers(workflow, node)];
    if (node.kind === 'wait')
      return [{ ...asker, option: 'senders', names: node.senders, at: atNode(workflow, label, 'senders') }];
    return [
      isComputed(approvers)
        ? { ...asker, names: approvers.within, at: within(at, 'within') }
        : { ...asker, option: 'approvers', names: approvers, at },
      { ...asker, names: isApproval(node) ? node.delegable : undefined, at: atNode(workflow, label, 'delegable') },
      { ...asker, names: escalated, at: atNode(workflow, label, 'escalate', 'to') },
    ];
  });
  const ofRules = workflow.rules.flatMap(({ source }) => (source.origin === 'workflow' ? listsOf(source) : []));
  const { name, starters: names } = workflow;
  const starters: NameList = {
    owner: `workflow ${quote(name)}`,
    labels: [],
    option: 'starters',
    names,
    at: atWorkflow(workflow, 'starters'),
  };
  return [starters, ...ofNodes, ...ofRules].flatMap((list) => warnings(list, [workflow]));
}

export function configApproversSuspicious({ workflows, configRules }: Project): Problem[] {
  return configRules.flatMap(listsOf).flatMap((list) => warnings(list, workflows));
}

function listsOf(rule: RuleSource): NameList[] {
  const asker = { owner: `rule ${quote(rule.title)}`, labels: [] };
  return [
    { ...asker, names: rule.options.approvers, at: atRule(rule, 'approvers') },
    { ...asker, names: rule.strength.among, at: atRule(rule, 'among') },
  ];
}

function warnings({ owner, labels, option = 'other', names, at }: NameList, workflows: readonly Lowered[]): Problem[] {
  if (typeof names !== 'object') return [];
  return names.flatMap((name, index) => {
    const lookalike = lookalikeOf(name, workflows);
    return lookalike ? { ...approverSuspicious(owner, option, name, lookalike), labels, at: within(at, index) } : [];
  });
}

function lookalikeOf(name: string, workflows: readonly Lowered[]): Lookalike | undefined {
  const key = nameKey(name);
  if (['starter', 'anyone', '*'].includes(key)) return 'keyword';
  if (/\$\{|\{\{/.test(key)) return 'template';
  if (/[,;]| @/.test(key)) return 'list';
  // An email address has dots too.
  const { source, path } = splitKey(name.replace(/^@/, ''));
  if (path.length === 0 || name.includes('@', 1)) return undefined;
  return ['input', 'outputs'].includes(source) || workflows.some(({ graph }) => graph.find(source))
    ? 'path'
    : undefined;
}
