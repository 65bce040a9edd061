import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { endingsOf } from '../../../schemas/manifest/nodes.js';
import type { Wording } from '../problem.js';
import { arrows, quote, quoteList } from '../words.js';
import { NOUNS } from './scopes.js';

/** Where the no of a gate could go. */
export interface Homes {
  /** Those that the gate waits for, nearest first. */
  steps: readonly string[];
  /** The one that the gate is in. */
  scope: ManifestNode | undefined;
}

/** In a scope a no is about one item or call, and seldom meant to end the whole run. */
function finalFix({ scope }: Homes): string {
  if (!scope) return 'final: true to end the run';
  return `final: 'decline' to ${scope.kind === 'tool' ? 'decline that call' : 'end that item'}`;
}

function sendTo(gate: string, homes: Homes): string {
  const { steps } = homes;
  return steps.length > 0
    ? `send it to a step that ${quote(gate)} waits for: ${quoteList(steps, 'or')}`
    : `${quote(gate)} waits for no step: put one before it, or write ${finalFix(homes)} on a no`;
}

function nowhere(gate: string, reason: string): string {
  return `a no at ${quote(gate)} has nowhere to go: ${reason}`;
}

export function targetMissing(gate: string, homes: Homes): Wording {
  const [step] = homes.steps;
  return {
    code: 'target-missing',
    message: nowhere(gate, 'it has neither `target` nor `final`'),
    help: step ? `add target: '${step}' to send a no back, or ${finalFix(homes)}` : sendTo(gate, homes),
  };
}

export function targetUnknown(gate: string, target: string, homes: Homes, meant?: string): Wording {
  return {
    code: 'target-unknown',
    message: nowhere(gate, `${quote(target)} is not in this workflow`),
    help: meant ? `did you mean ${quote(meant)}?` : sendTo(gate, homes),
  };
}

export function targetNotStep(gate: string, target: ManifestNode, homes: Homes): Wording {
  const what = target.label === gate ? 'the gate itself' : NOUNS[target.kind];
  const fault = endingsOf(target)
    ? 'a `finally` step, which runs only once the run is ending'
    : `${what}, and only a step can redo work`;
  return {
    code: 'target-not-step',
    message: nowhere(gate, `${quote(target.label)} is ${fault}`),
    help: sendTo(gate, homes),
  };
}

/** `order` is a path through the gate: on to the target if that runs after it. */
export function targetNotUpstream(gate: string, target: string, homes: Homes, order: readonly string[]): Wording {
  const after = order.includes(target);
  return {
    code: 'target-not-upstream',
    message: nowhere(gate, `${quote(target)} runs ${after ? 'after it' : 'beside it, on another branch'}`),
    witness: [`order: ${arrows(order)}`],
    help: `${sendTo(gate, homes)}${after ? '' : `; or add ${quote(target)} to its \`needs\``}`,
  };
}

export function budgetMissing(gate: string, targets: readonly string[]): Wording {
  return {
    code: 'budget-missing',
    message: `${quote(gate)} could send work back to ${quoteList(targets, 'and')} for ever: no budget limits it`,
    help: `add \`maxKickbacks\` to ${quote(gate)}, to ${quoteList(targets, 'and')} or to the workflow`,
  };
}

/** `holder` is the label that has the budget, or undefined for the workflow. */
export function budgetZero(holder: string | undefined, gates: readonly string[]): Wording {
  const owner = holder === undefined ? 'the workflow' : quote(holder);
  return {
    code: 'budget-zero',
    message: `a no at ${quoteList(gates, 'or')} can never be sent back: ${owner} has a budget of 0`,
    help: 'allow at least 1, or replace `target` with final: true if a no should end the run',
  };
}
