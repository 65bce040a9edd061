import type { Declared } from '../../../schemas/declaration/calls.js';
import type { NodeKind } from '../../../schemas/manifest/nodes.js';
import type { Problem } from '../../diagnostics/problem.js';
import { quote } from '../../diagnostics/words.js';
import { CallReader } from '../call-reader.js';
import type { SchemaCache } from '../values/value-schema.js';
import type { Draft, Position } from './draft.js';
import { lowerApproval, lowerCheck } from './gates.js';
import { lowerEach, lowerTool } from './scopes.js';
import { lowerStep } from './step.js';
import { lowerWait } from './wait.js';

export function lowerNode(
  call: Declared<NodeKind>,
  position: Position,
  problems: Problem[],
  cache: SchemaCache,
): Draft {
  const { label, scope } = position;
  const reader = new CallReader(call, ownerOf(call, label), [label], problems);
  const lowerers = {
    step: lowerStep,
    check: lowerCheck,
    approval: lowerApproval,
    wait: lowerWait,
    each: lowerEach,
    tool: lowerTool,
  };
  const draft = lowerers[call.kind](label, reader, cache, position);
  return scope === undefined ? draft : { ...draft, node: { ...draft.node, scope } };
}

/** How messages name a node: `step "build"`. */
export function ownerOf({ kind }: Declared, label: string): string {
  return `${kind} ${quote(label)}`;
}
