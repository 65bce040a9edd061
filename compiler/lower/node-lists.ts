import { type Declared, isDeclaredNode } from '../../schemas/declaration/calls.js';
import { LABEL_PATTERN } from '../../schemas/manifest/manifest.js';
import { isScope, type NodeKind } from '../../schemas/manifest/nodes.js';
import { labelDuplicate, labelInvalid, labelReserved, toolShared } from '../diagnostics/catalogue/graph.js';
import { entryInvalid } from '../diagnostics/catalogue/options.js';
import { type NodeList, nodeMisplaced } from '../diagnostics/catalogue/scopes.js';
import { argumentOf, optionOf, type Place, type Problem } from '../diagnostics/problem.js';
import type { CallReader } from './call-reader.js';
import type { Draft } from './nodes/draft.js';
import { lowerNode, ownerOf } from './nodes/node.js';
import type { SchemaCache } from './values/value-schema.js';

/** The kinds of node that each list takes. */
const KINDS: Record<NodeList, readonly NodeKind[]> = {
  workflow: ['step', 'check', 'approval', 'wait', 'each'],
  scope: ['step', 'check', 'approval', 'wait'],
  finally: ['step'],
  tools: ['tool'],
};

export interface ReadNodes {
  /** In the order of the file: a scope, then its members. */
  readonly drafts: Draft[];
  /** Labels that several nodes have. */
  readonly ambiguous: Set<string>;
  /** Whether an entry was left out, so that an unknown label may be its. */
  readonly skipped: boolean;
}

/** Where a list of nodes is written. */
interface Holder {
  readonly call: Declared;
  readonly owner: string;
  readonly list: NodeList;
  readonly scope?: string;
  readonly caller?: string;
}

/** Reads the `steps` and `finally` of a workflow, and the `steps` of its scopes, into one flat list. */
export function readNodes(
  lists: Record<'steps' | 'finally', readonly unknown[]>,
  workflow: CallReader,
  problems: Problem[],
  cache: SchemaCache,
): ReadNodes {
  const drafts = new Map<string, Draft>();
  const firsts = new Map<string, Draft>();
  const ambiguous = new Set<string>();
  let skipped = false;

  const readEntry = (entry: unknown, index: number, { call, owner, list, scope, caller }: Holder): Draft | Problem => {
    const option = list === 'finally' || list === 'tools' ? list : 'steps';
    if (!isDeclaredNode(entry))
      return { ...entryInvalid(owner, option, entry), labels: [], at: optionOf(call, option, index) };
    const [label] = entry.arguments;
    const at = argumentOf(entry, 0);
    if (typeof label !== 'string') return { ...labelInvalid(label, 'label'), labels: [], at };
    const labels = [label];
    if (!KINDS[list].includes(entry.kind)) return { ...nodeMisplaced(label, entry.kind, list, owner), labels, at };
    if (label === 'input') problems.push({ ...labelReserved(label), labels, at });
    else if (!LABEL_PATTERN.test(label)) problems.push({ ...labelInvalid(label, 'label'), labels, at });
    return lowerNode(entry, { label, scope, caller, isFinally: list === 'finally' }, problems, cache);
  };

  const add = (draft: Draft): void => {
    const { node, source, members, tools } = draft;
    const { label } = node;
    const first = firsts.get(label.toLowerCase());
    const [owner, caller] = [first?.node, node].map((each) => (each?.kind === 'tool' ? each.caller : undefined));
    if (owner !== undefined && caller !== undefined && owner !== caller && first?.node.label === label) {
      const toolsOf = (step: string): Place => optionOf(drafts.get(step)?.source.call ?? source.call, 'tools');
      const related = { at: toolsOf(owner), message: 'first used here' };
      problems.push({ ...toolShared(label, owner, caller), labels: [label], at: toolsOf(caller), related });
    } else if (first) {
      const related = { at: argumentOf(first.source.call, 0), message: 'first used here' };
      const isAcrossScopes = first.node.scope !== node.scope;
      const at = argumentOf(source.call, 0);
      problems.push({ ...labelDuplicate(label, first.node.label, isAcrossScopes), labels: [label], at, related });
    } else firsts.set(label.toLowerCase(), draft);
    if (drafts.has(label)) {
      ambiguous.add(label);
      skipped ||= isScope(node) || tools !== undefined;
      return;
    }
    drafts.set(label, draft);
    skipped ||= source.unread.has('tools');
    if (tools) readList(tools, { call: source.call, owner: ownerOf(source.call, label), list: 'tools', caller: label });
    if (!isScope(node)) return;
    skipped ||= members === undefined;
    readList(members ?? [], { call: source.call, owner: ownerOf(source.call, label), list: 'scope', scope: label });
  };

  const readList = (entries: readonly unknown[], holder: Holder): void => {
    for (const [index, entry] of entries.entries()) {
      const read = readEntry(entry, index, holder);
      if ('node' in read) add(read);
      else {
        problems.push(read);
        skipped = true;
      }
    }
  };

  const { call, owner, unread } = workflow;
  readList(lists.steps, { call, owner, list: 'workflow' });
  readList(lists.finally, { call, owner, list: 'finally' });

  const item = drafts.get('item');
  if (item && [...drafts.values()].some(({ node }) => isScope(node)))
    problems.push({ ...labelReserved('item'), labels: ['item'], at: argumentOf(item.source.call, 0) });
  return { drafts: [...drafts.values()], ambiguous, skipped: skipped || unread.has('steps') || unread.has('finally') };
}
