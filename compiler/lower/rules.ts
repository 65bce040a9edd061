import type { z } from 'zod';
import { type Declared, isDeclaredRule, type RuleKind } from '../../schemas/declaration/calls.js';
import {
  humanRuleOptionsSchema,
  prerequisiteSchema,
  roundsSchema,
  ruleOptionsSchema,
  type Selector,
  selectorSchema,
} from '../../schemas/declaration/options.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { hasHandler } from '../../schemas/manifest/nodes.js';
import { approversKey, countEligible } from '../../schemas/manifest/people.js';
import { isAtLeastAsStrong, strengthAskedBy, strengthOf } from '../../schemas/manifest/strength.js';
import { digest } from '../../schemas/values/digest.js';
import { isApproval } from '../analysis/kinds.js';
import { entryInvalid } from '../diagnostics/catalogue/options.js';
import { optionOf, type Problem } from '../diagnostics/problem.js';
import { CallReader } from './call-reader.js';
import { atRule, type LoweredRule, lowerApprovers, type RuleSource } from './lowered.js';
import { type Select, selectorId } from './selectors.js';

type RuleOptions = z.output<typeof humanRuleOptionsSchema>;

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
  const earlierSchema = kind === 'requireBefore' ? prerequisiteSchema : kind === 'neverAfter' && selectorSchema;
  const earlier: z.output<typeof prerequisiteSchema> | undefined = earlierSchema
    ? reader.argument(earlierSchema, 'earlier', atRule({ call }, 'earlier'))
    : undefined;
  const guards = reader.argument(selectorSchema, 'guarded', atRule({ call }));
  const rounds = kind === 'atMost' ? reader.argument(roundsSchema, 'rounds', atRule({ call }, 'rounds')) : undefined;
  const given: RuleOptions = reader.options(kind === 'requireHumanBefore' ? humanRuleOptionsSchema : ruleOptionsSchema);
  checkPeople(reader, given);
  if (guards === undefined || reader.unread.size > 0) return undefined;

  const { id, gate, description, mode, when, approvers, quorum, among, excludeStarter } = given;
  const selectors = earlier === undefined ? [guards] : [earlier, guards];
  const title =
    id ?? `${kind}(${[...selectors.map(selectorId), ...(rounds === undefined ? [] : [rounds])].join(', ')})`;
  const every = typeof earlier === 'object' ? earlier.every : undefined;
  const strength = { quorum: quorum === 1 ? undefined : quorum, among, excludeStarter: excludeStarter || undefined };
  const options = { description, mode: mode ?? 'prove', when, approvers: lowerApprovers(approvers) };
  return { call, origin, id, title, guards, earlier, gate, rounds, every, strength, approvers, options };
}

/** A hold must be answerable, and by a yes that is as strong as the rule asks. */
function checkPeople(reader: CallReader, { mode, approvers, quorum = 1, among, excludeStarter }: RuleOptions): void {
  const answerers = lowerApprovers(approvers ?? among);
  const isWithin = isAtLeastAsStrong(strengthOf({ approvers: answerers }), strengthAskedBy({ among }));
  if (approvers && mode !== 'suspend') {
    if (!reader.unread.has('mode')) reader.conflict('approvers-mode', 'approvers');
  } else if (!isWithin) reader.conflict('approvers-among', 'approvers', 'among');
  else if (answerers === 'starter' && excludeStarter)
    reader.conflict('approvers-excludeStarter', 'approvers', 'excludeStarter');
  else if ((answerers === 'starter' ? 1 : countEligible(answerers)) < quorum)
    reader.conflict('quorum-people', 'quorum', approvers ? 'approvers' : 'among');
}

/** Resolves the selectors of each rule to the labels of one workflow. */
export function applyRules(sources: readonly RuleSource[], nodesOf: Select): LoweredRule[] {
  const select = (selector: Selector | undefined, suits: (node: ManifestNode) => boolean = () => true): string[] =>
    (selector === undefined ? [] : nodesOf(selector)).filter(suits).map(({ label }) => label);
  const idOf = idsFor(sources);

  const apply = (source: RuleSource): LoweredRule => {
    const { kind } = source.call;
    const guards = select(source.guards, hasHandler);
    const rule = { id: idOf(source), ...source.options, guards, status: 'monitored' as const, provedBy: [], source };
    switch (kind) {
      case 'atMost':
        return { kind, ...rule, rounds: source.rounds ?? 0 };
      case 'requireBefore':
        return { kind, ...rule, earlier: select(source.earlier), every: source.every || undefined };
      case 'neverAfter':
        return { kind, ...rule, earlier: select(source.earlier) };
      case 'requireHumanBefore': {
        const gates = source.gate === undefined ? undefined : select(source.gate, isApproval);
        return { kind, ...rule, gates, ...source.strength };
      }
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
  return ({ id, title, gate, every, strength, options: { mode, when, approvers } }) => {
    if (id !== undefined || uses.get(title) === 1) return title;
    const terms = [gate, mode, when, approvers === 'starter' ? approvers : approvers?.toSorted()];
    // Added only where it is set, so that the ids in stored runs stay as they are.
    const demands = { ...strength, among: approversKey(strength.among), every: every || undefined };
    const marked = `${title}#${digest(Object.values(demands).some(Boolean) ? [...terms, demands] : terms).slice(0, 6)}`;
    const copy = use(marked);
    return copy === 1 ? marked : `${marked}-${copy}`;
  };
}
