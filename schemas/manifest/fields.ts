import type { AnyFields, Direction, Field, Fields } from './field.js';
import {
  APPROVERS,
  CALLERS,
  CONDITION,
  DURATION,
  LABEL,
  LABEL_LIST,
  LABEL_SET,
  LIST,
  PATH,
  PEOPLE,
  PREFILL,
  SET,
} from './field-types.js';
import type { Manifest, ManifestNode, ManifestRule } from './manifest.js';
import { type DeclaredApprovers, newcomers } from './people.js';

// The class of every field of the manifest, which the fingerprint, migration and the comparison all read. A new field,
// kind of node or kind of rule does not compile until it is here. field.ts says what the columns mean.

type ByKind<Holder extends { kind: string }> = { [Kind in Holder['kind']]: Fields<Extract<Holder, { kind: Kind }>> };
type Amount = number | boolean | undefined;

const LESS_IS_WEAKER: Direction<Amount> = { weakens: (before, after) => Number(after) < Number(before) };
const MORE_IS_WEAKER: Direction<Amount> = { weakens: (before, after) => Number(after) > Number(before) };
const NEWCOMERS_ARE_WEAKER: Direction<DeclaredApprovers> = { weakens: (...both) => newcomers(...both).length > 0 };

const DERIVED = { role: 'derived', migration: 'keep', effect: 'neutral' } as const;
const PARTS = { role: 'parts', migration: 'keep', effect: 'analysed' } as const;
const NAME = { role: 'name', migration: 'keep', effect: 'neutral' } as const;
const WORDING = { role: 'wording', migration: 'keep', effect: 'neutral' } as const;
/** A migration holds the stored values against it. */
const SCHEMA = { role: 'schema', migration: 'keep', effect: 'analysed' } as const;
const NEUTRAL = { role: 'option', migration: 'keep', effect: 'neutral' } as const;
const ANALYSED = { role: 'option', migration: 'keep', effect: 'analysed' } as const;
const WHO_ANSWERS = { ...ANALYSED, migration: { redo: 'its approvers changed' } } as const;
const WHETHER_IT_RUNS = { ...ANALYSED, type: CONDITION, migration: { redo: 'its condition changed' } } as const;
const TIMEOUT = { ...NEUTRAL, option: 'timeout', type: DURATION } as const;
const REMIND = { ...NEUTRAL, option: 'remind', type: DURATION } as const;
const WHO_MAY_CALL: Field<Manifest['starters']> = {
  role: 'access',
  migration: 'keep',
  type: CALLERS,
  effect: {
    weakens: (before = [], after = []) =>
      before !== 'anyone' && (after === 'anyone' || newcomers(before, after).length > 0),
  },
};

export const WORKFLOW_FIELDS: Fields<Manifest> = {
  formatVersion: DERIVED,
  name: NAME,
  description: WORDING,
  fingerprint: DERIVED,
  input: SCHEMA,
  parsedInput: { ...SCHEMA, option: 'input' },
  // A migration cannot change the key that a run holds.
  exclusive: { ...ANALYSED, effect: { weakens: (before, after) => before !== undefined && after !== true } },
  starters: WHO_MAY_CALL,
  onFailure: ANALYSED,
  nodes: PARTS,
  routes: DERIVED,
  budgets: {
    ...NEUTRAL,
    option: 'maxKickbacks',
    // The budgets of gates and steps are copies of what the nodes say.
    type: { normal: ({ workflow }) => workflow ?? undefined, show: ({ workflow }) => String(workflow ?? 'none') },
  },
  rules: PARTS,
};

const ANY_NODE = {
  kind: { role: 'name', migration: { redo: 'its kind changed' }, effect: 'analysed' },
  label: { ...NAME, type: LABEL },
  scope: { ...ANALYSED, type: LABEL, migration: { redo: 'its scope changed' } },
  // A migration looks at all that a node waits for, and not only at what it lists.
  needs: { ...ANALYSED, type: LABEL_SET },
  maxRounds: DERIVED,
  // What a tag selects is in the rules.
  tags: { ...ANALYSED, type: SET, usual: [] },
  description: WORDING,
} satisfies Fields<Pick<ManifestNode, keyof ManifestNode>>;

const LIMITS = { maxKickbacks: NEUTRAL, timeoutMs: TIMEOUT } as const;
const HANDLED = { ...LIMITS, when: WHETHER_IT_RUNS, retries: { ...NEUTRAL, usual: 0 } } as const;

const GATE = {
  ...LIMITS,
  // What follows a scope goes on without an item that was declined, where a final no would have stopped it.
  final: ANALYSED,
  // The first is the default, so their order counts.
  targets: { ...NEUTRAL, option: 'target', type: LABEL_LIST },
  onExhausted: { ...NEUTRAL, usual: 'fail', effect: { weakens: (_before, after) => after === 'ask' } },
  approvers: { ...WHO_ANSWERS, type: APPROVERS },
} satisfies Partial<ByKind<ManifestNode>['check']>;

const NODE_FIELDS: ByKind<ManifestNode> = {
  step: {
    ...ANY_NODE,
    ...HANDLED,
    irreversible: { ...NEUTRAL, usual: false, effect: LESS_IS_WEAKER },
    undo: { ...NEUTRAL, usual: false, effect: LESS_IS_WEAKER },
    on: { ...ANALYSED, type: SET, migration: { redo: 'its place among the finally steps changed' } },
    output: SCHEMA,
    suspend: {
      ...NEUTRAL,
      effect: { weakens: (_before, after) => after === undefined },
      fields: {
        question: WORDING,
        detail: SCHEMA,
        value: SCHEMA,
        parsedValue: { ...SCHEMA, option: 'value' },
        approvers: { ...WHO_ANSWERS, type: APPROVERS },
        timeoutMs: { ...TIMEOUT, migration: 'ask' },
        remindMs: REMIND,
      },
    },
  },
  check: { ...ANY_NODE, ...HANDLED, ...GATE },
  approval: {
    ...ANY_NODE,
    ...GATE,
    timeoutMs: { ...TIMEOUT, migration: 'ask', effect: 'analysed' },
    question: WORDING,
    // A migration also voids a yes if this shows more.
    about: { ...ANALYSED, type: LABEL_SET, migration: 'ask' },
    waiveWhen: WHETHER_IT_RUNS,
    form: SCHEMA,
    parsedForm: { ...SCHEMA, option: 'form' },
    quorum: {
      ...WHO_ANSWERS,
      usual: 1,
      // What `'all'` comes to depends on the list, which schemas/changes/people.ts reads.
      effect: { weakens: (before, after) => Number(after) < Number(before) },
    },
    delegable: {
      ...WHO_ANSWERS,
      type: PEOPLE,
      effect: { weakens: (before = [], after = []) => newcomers(before, after).length > 0 },
    },
    recall: { ...NEUTRAL, usual: false, migration: 'ask' },
    remindMs: REMIND,
    prefill: { ...ANALYSED, type: PREFILL, usual: {}, migration: 'ask' },
    excludeStarter: { ...WHO_ANSWERS, usual: false, effect: LESS_IS_WEAKER },
    distinctFrom: {
      ...WHO_ANSWERS,
      type: LABEL_SET,
      usual: [],
      effect: { weakens: (before = [], after = []) => before.some((label) => !after.includes(label)) },
    },
    // It is read when the deadline passes, so an open request has the new one.
    onTimeout: { ...NEUTRAL, usual: 'fail' },
    escalate: {
      ...ANALYSED,
      fields: {
        afterMs: { ...ANALYSED, option: 'after', type: DURATION, migration: 'ask' },
        to: { ...WHO_ANSWERS, type: PEOPLE },
      },
    },
    keepIfUnchanged: { ...ANALYSED, usual: false },
  },
  // A wait that is under way starts afresh where a request would be asked again.
  wait: {
    ...ANY_NODE,
    when: WHETHER_IT_RUNS,
    forMs: { ...ANALYSED, option: 'for', type: DURATION, migration: 'ask' },
    until: { ...ANALYSED, type: PATH, migration: 'ask' },
    message: SCHEMA,
    parsedMessage: { ...SCHEMA, option: 'message' },
    senders: WHO_MAY_CALL,
    key: { ...ANALYSED, type: PATH, migration: { redo: 'its key changed' } },
    timeoutMs: { ...TIMEOUT, migration: 'ask' },
  },
  each: {
    ...ANY_NODE,
    when: WHETHER_IT_RUNS,
    // A migration compares two lists that are written in place item by item.
    over: { ...ANALYSED, type: LIST },
    parsedItem: DERIVED,
    key: { ...NEUTRAL, migration: { redo: 'the key of its items changed' } },
    maxItems: NEUTRAL,
    concurrency: NEUTRAL,
  },
  tool: {
    ...ANY_NODE,
    caller: { ...ANALYSED, type: LABEL, migration: { redo: 'its caller changed' } },
    input: SCHEMA,
    parsedItem: { ...SCHEMA, option: 'input' },
    // It bounds what a model can do with nobody asked, such as the number of small refunds.
    maxCalls: { ...NEUTRAL, effect: MORE_IS_WEAKER },
  },
};

const TERM = { ...ANALYSED, migration: { redo: 'its rules have changed' } } as const;

/** At run time `'prove'` blocks, as `'block'` does. */
const FORCE: Record<ManifestRule['mode'], number> = { warn: 0, suspend: 1, block: 2, prove: 2 };

const ANY_RULE = {
  kind: { ...TERM, role: 'name' },
  id: { ...TERM, role: 'name', effect: 'neutral' },
  description: WORDING,
  mode: { ...TERM, effect: { weakens: (before, after) => FORCE[after] < FORCE[before] } },
  when: { ...TERM, type: CONDITION },
  unknown: DERIVED,
  approvers: { ...TERM, type: PEOPLE },
  guards: { ...ANALYSED, type: LABEL_SET },
  status: DERIVED,
  provedBy: { ...DERIVED, type: LABEL_SET },
} satisfies Fields<Pick<ManifestRule, keyof ManifestRule>>;

const RULE_FIELDS: ByKind<ManifestRule> = {
  requireHumanBefore: {
    ...ANY_RULE,
    gates: { ...TERM, option: 'gate', type: LABEL_SET },
    quorum: { ...TERM, usual: 1, effect: LESS_IS_WEAKER },
    among: { ...TERM, type: PEOPLE, effect: NEWCOMERS_ARE_WEAKER },
    excludeStarter: { ...TERM, usual: false, effect: LESS_IS_WEAKER },
  },
  requireBefore: { ...ANY_RULE, earlier: { ...TERM, type: LABEL_SET }, every: { ...TERM, usual: false } },
  neverAfter: { ...ANY_RULE, earlier: { ...TERM, type: LABEL_SET } },
  atMost: { ...ANY_RULE, rounds: { ...TERM, effect: MORE_IS_WEAKER } },
};

export function fieldsOfNode({ kind }: ManifestNode): AnyFields {
  return NODE_FIELDS[kind];
}

export function fieldsOfRule({ kind }: ManifestRule): AnyFields {
  return RULE_FIELDS[kind];
}
