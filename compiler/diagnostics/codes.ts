interface CodeEntry {
  readonly severity: 'error' | 'warning';
  /** What the fault is and why it matters. It opens the code's section in docs/diagnostics.md. */
  readonly summary: string;
}

/**
 * Every code, and none is ever reused. The functions that word them are in catalogue/, by subject.
 * Each code has a case in test/compiler/cases/<code>/, with a `fail` and a `pass` project.
 */
export const CODES = {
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
  'option-invalid': {
    severity: 'error',
    summary:
      'An option is unknown, has a bad value, excludes another, or names something on which it could have no effect. An option is never ignored, since it may be the one that keeps a gate shut.',
  },
  'schema-unrepresentable': {
    severity: 'error',
    summary:
      'A schema shows that its result is not JSON: it has a date, a map, a bigint or the like. The result of parsing is stored, and a handler must see the same value after a restart as before it. What goes into a transform may be anything.',
  },
  'label-invalid': {
    severity: 'error',
    summary:
      "A label or a workflow's name must start with a letter and go on with at most 63 letters, digits, `_` or `-`. No node may be labelled `input`, which conditions use for the run's input, nor `item` in a workflow that has a scope.",
  },
  'label-duplicate': {
    severity: 'error',
    summary: 'Two nodes share a label, letter case aside, so a `target`, a handler or an answer could mean either.',
  },
  'node-misplaced': {
    severity: 'error',
    summary:
      'A node is in a list that cannot hold its kind. Scopes do not nest, `finally` takes only steps, and a tool goes in the `tools` of a step.',
  },
  'list-invalid': {
    severity: 'error',
    summary:
      "A list that is written in an `each` has too many items, an item without a key, or one key twice. An item's answers, budgets and idempotency keys go by its key.",
  },
  'needs-unknown': {
    severity: 'error',
    summary: 'A node waits for a label that is not in the workflow, so it could never start.',
  },
  'needs-out-of-scope': {
    severity: 'error',
    summary:
      '`needs` crosses the edge of a scope, or names a `finally` step. A node inside a scope waits for nodes of its own item, and a node outside waits for the whole scope.',
  },
  'needs-cycle': {
    severity: 'error',
    summary:
      "Nodes wait for each other, so none of them could start. A node without `needs` waits for everything listed before it. The only way back is a gate's `target`.",
  },
  'target-missing': {
    severity: 'error',
    summary: 'A gate does not say what its no does. It needs a `target` to send the work back to, or `final: true`.',
  },
  'target-unknown': { severity: 'error', summary: "A gate's `target` is not a label of the workflow." },
  'target-not-step': {
    severity: 'error',
    summary:
      "A gate's `target` is a gate, a wait, a scope or a `finally` step. Only a step does work, so only a step can fix what was refused.",
  },
  'target-out-of-scope': {
    severity: 'error',
    summary:
      "A gate inside a scope has a `target` outside it, or a gate outside a tool has one inside. One item's no would void every other item, with the yeses that they have had, and only a handler can call a tool again.",
  },
  'target-not-upstream': {
    severity: 'error',
    summary:
      "A gate's `target` is a step that the gate does not wait for. Redoing that step could not change what the gate refused.",
  },
  'budget-missing': {
    severity: 'error',
    summary:
      'No `maxKickbacks` limits a route: none on the gate, on the target or on the workflow. The run could go round for ever.',
  },
  'budget-zero': {
    severity: 'error',
    summary: 'A budget on a route is 0, so the route can never be taken: the first no already finds it spent.',
  },
  'target-skippable': {
    severity: 'error',
    summary:
      'A gate can be reached in a run that skipped all its targets, so its no would have no step to go to. A value counts as possibly missing wherever its schema is optional or its step can be skipped. A target inside an earlier `each` is skipped if the list can be empty, or if no item need pass it.',
  },
  'budget-starved': {
    severity: 'error',
    summary:
      "Other gates can use up a budget that this gate shares, its target's or the workflow's, before its first no. All the items of a scope share the workflow's. Stating `onExhausted` on the gate accepts the risk.",
  },
  'budget-unused': {
    severity: 'warning',
    summary: 'No route spends from a budget. It limits nothing, and may have been meant for another node.',
  },
  'irreversible-rework': {
    severity: 'error',
    summary:
      'A no can void an irreversible step that has started, which would then have to run twice. An irreversible step must wait for every gate that can send work back to it, or to a step before it. In a tool whose caller can be voided, it needs an approval before it in that tool.',
  },
  'condition-invalid': {
    severity: 'error',
    summary:
      "A condition reads a node that is not upstream or a path that is not in the schema or leads into the result of a transform, or compares it with a value that it cannot have. Such a condition is likely to come out the same way in every run. A config rule's key need only be right in one workflow that the rule guards.",
  },
  'path-invalid': {
    severity: 'error',
    summary:
      'The path in `over`, `key`, `until`, `exclusive`, `from` or `prefill` leads to nothing that can be read there, or to the wrong kind of value. `over` needs a list, `until` a time as text, a key text or a number, `from` a name or a list of names, and `prefill` a value that fits a field of the form.',
  },
  'wait-ambiguous': {
    severity: 'error',
    summary:
      'A message that was meant for one round or item could pass another. A wait that a no can void needs a `key` from a node that is redone with it. A wait in a scope needs one from the item or from a node inside.',
  },
  'approvers-missing': {
    severity: 'error',
    summary:
      "One node names its approvers, and another question of the workflow does not say who answers. Anyone who can reach the engine could read that question and answer it. Questions are approvals, `suspend`s, checks with `onExhausted: 'ask'`, and the holds of rules in `'suspend'` mode, a config's included. `approvers: 'anyone'` leaves one open on purpose, and changes no fingerprint.",
  },
  'approvers-suspicious': {
    severity: 'warning',
    summary:
      'An approver, a starter or a sender looks like a path, a template, a keyword or several names in one. It is matched as the name of one person or group, so a request may wait for somebody who does not exist.',
  },
  'gate-unanswerable': {
    severity: 'error',
    summary:
      'The named approvers of an approval are too few for its `quorum`, or for the different people that `distinctFrom` calls for, whoever answers. Two spellings of a name are one person and so is the starter, a group always suffices, and an escalation counts if it comes before the deadline.',
  },
  'rule-unproven': {
    severity: 'error',
    summary:
      "A rule in the default mode, `'prove'`, can be broken by some run. Change the workflow so that it cannot, or choose a mode that deals with it at run time: `'suspend'`, `'block'` or `'warn'`.",
  },
  'rule-partial': {
    severity: 'warning',
    summary:
      'The first selector of a `requireBefore` selects several nodes, and the guarded node can start when only some of them have passed. One is enough for the rule, which may not be what was meant. Stating `every` in the selector settles it.',
  },
  'rule-unmatched': {
    severity: 'error',
    summary:
      "A selector of a rule selects nothing: in its workflow or, for a config's rule, in the whole project. The rule would look installed and guard nothing.",
  },
  'rule-duplicate': {
    severity: 'error',
    summary:
      'Two rules that meet in one workflow have the same `id`. Holds, failures and the log name a rule by its id.',
  },
} satisfies Record<string, CodeEntry>;

export type Code = keyof typeof CODES;

export function isError({ code }: { code: Code }): boolean {
  const { severity }: CodeEntry = CODES[code];
  return severity === 'error';
}
