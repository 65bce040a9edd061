import { type Declared, isDeclaredRule, type RuleKind } from '../../schemas/declaration/calls.js';
import {
  humanRuleOptionsSchema,
  roundsSchema,
  ruleOptionsSchema,
  type Selector,
  selectorSchema,
} from '../../schemas/declaration/options.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { hasHandler } from '../../schemas/manifest/nodes.js';
import { digest } from '../../schemas/values/digest.js';
import { isApproval } from '../analysis/kinds.js';
import { entryInvalid } from '../diagnostics/catalogue/options.js';
import { optionOf, type Problem } from '../diagnostics/problem.js';
import { CallReader } from './call-reader.js';
import { atRule, type LoweredRule, lowerApprovers, type RuleSource } from './lowered.js';

/** Reads the `rules` of a workflow or a config. A rule with an error is left out. */
export function readRules(entries: readonly unknown[], holder: CallReader, problems: Problem[]): RuleSource[] {
  const origin = holder.call.kind === 'workflow' ? 'workflow' : 'config';
  return [...entries].flatMap((entry, index) => {
    if (isDeclaredRule(entry)) {
      return readRule(entry, origin, problems) ?? [];
    }
    holder.report(entryInvalid(holder.owner, 'rules', entry), optionOf(holder.call, 'rules', index));
    return [];
  });
}

function readRule(call: Declared<RuleKind>, origin: RuleSource['origin'], problems: Problem[]): RuleSource | undefined {
  const { kind } = call;
  const reader = new CallReader(call, `${kind}()`, [], problems);
  const hasEarlier = kind === 'requireBefore' || kind === 'neverAfter';
  const earlier = hasEarlier ? reader.argument(selectorSchema, 'earlier', atRule({ call }, 'earlier')) : undefined;
  const guards = reader.argument(selectorSchema, 'guarded', atRule({ call }));
  const rounds = kind === 'atMost' ? reader.argument(roundsSchema, 'rounds', atRule({ call }, 'rounds')) : undefined;
  const { id, gate, description, mode, when, approvers } =
    kind === 'requireHumanBefore'
      ? reader.options(humanRuleOptionsSchema)
      : { ...reader.options(ruleOptionsSchema), gate: undefined };
  if (approvers && mode !== 'suspend' && !reader.unread.has('mode')) reader.conflict('approvers-mode', 'approvers');
  if (guards === undefined || reader.unread.size > 0) return undefined;

  const written = [earlier, guards, rounds].flatMap((part) =>
    typeof part === 'object' ? `tag:${part.tag}` : (part ?? []),
  );
  const title = id ?? `${kind}(${written.join(', ')})`;
  const options = { description, mode: mode ?? 'prove', when, approvers: lowerApprovers(approvers) };
  return { call, origin, id, title, guards, earlier, gate, rounds, approvers, options };
}

export function selects(selector: Selector, node: ManifestNode): boolean {
  return typeof selector === 'string' ? node.label === selector : (node.tags?.includes(selector.tag) ?? false);
}

/** Resolves the selectors of each rule to the labels of one workflow. */
export function applyRules(sources: readonly RuleSource[], nodes: readonly ManifestNode[]): LoweredRule[] {
  const approvals = nodes.filter(isApproval);
  const handled = nodes.filter(hasHandler);
  const select = (selector: Selector | undefined, among: readonly ManifestNode[]): string[] =>
    selector === undefined ? [] : among.filter((node) => selects(selector, node)).map((node) => node.label);
  const idOf = idsFor(sources);

  const apply = (source: RuleSource): LoweredRule => {
    const { kind } = source.call;
    const guards = select(source.guards, handled);
    const rule = { id: idOf(source), ...source.options, guards, status: 'monitored' as const, provedBy: [], source };
    switch (kind) {
      case 'atMost':
        return { kind, ...rule, rounds: source.rounds ?? 0 };
      case 'requireBefore':
      case 'neverAfter':
        return { kind, ...rule, earlier: select(source.earlier, nodes) };
      case 'requireHumanBefore':
        return { kind, ...rule, gates: source.gate === undefined ? undefined : select(source.gate, approvals) };
    }
  };
  return sources.map(apply);
}

/** Unnamed rules that read alike are told apart by their options, so that their order in the file does not matter. */
function idsFor(sources: readonly RuleSource[]): (source: RuleSource) => string {
  const uses = new Map<string, number>();
  const use = (id: string): number => {
    uses.set(id, (uses.get(id) ?? 0) + 1);
    return uses.get(id) ?? 1;
  };
  for (const { title } of sources) use(title);
  return ({ id, title, gate, options: { mode, when, approvers } }) => {
    if (id !== undefined || uses.get(title) === 1) return title;
    const marked = `${title}#${digest([gate, mode, when, approvers === 'starter' ? approvers : approvers?.toSorted()]).slice(0, 6)}`;
    const copy = use(marked);
    return copy === 1 ? marked : `${marked}-${copy}`;
  };
}
