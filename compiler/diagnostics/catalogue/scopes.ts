import type { ManifestNode, ToolNode } from '../../../schemas/manifest/manifest.js';
import type { NodeKind } from '../../../schemas/manifest/nodes.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import type { Wording } from '../problem.js';
import { quote, quoteList } from '../words.js';

/** The `steps` of a workflow or of a scope, a workflow's `finally`, or a step's `tools`. */
export type NodeList = 'workflow' | 'scope' | 'finally' | 'tools';

export const NOUNS: Record<NodeKind, string> = {
  step: 'a step',
  check: 'a check',
  approval: 'an approval',
  wait: 'a wait',
  each: 'an each',
  tool: 'a tool',
};

/** `holder` is how messages name the workflow or the scope that lists the node. */
export function nodeMisplaced(label: string, kind: NodeKind, list: NodeList, holder: string): Wording {
  const code = 'node-misplaced';
  if (kind === 'tool') {
    return {
      code,
      message: `${quote(label)} is a tool, so it goes in the \`tools\` of a step`,
      help: `write step('agent', { tools: [tool(${quote(label)}, …)] })`,
    };
  }
  if (list === 'tools') {
    return {
      code,
      message: `${quote(label)} is ${NOUNS[kind]}, and \`tools\` takes only tools`,
      help: 'put it in the `steps` of a tool()',
    };
  }
  if (list === 'finally') {
    return {
      code,
      message: `${quote(label)} is ${NOUNS[kind]}, and \`finally\` takes only steps`,
      help: 'move it to the end of `steps`, or do its work in a step(): a run that is ending asks nobody and waits for nothing',
    };
  }
  return {
    code,
    message: `${quote(label)} cannot be inside ${holder}: scopes do not nest`,
    help: 'make one flat list in a step before them, with an item for each pair, and go over that',
  };
}

/** Where a node stands. */
export interface Placed {
  readonly label: string;
  readonly scope: string | undefined;
  /** The entry of the workflow's `steps` that it is in: itself, its `each`, or the step that calls its tool. */
  readonly outer: string;
}

export function needsOutOfScope({ label, scope, outer }: Placed, need: Placed): Wording {
  const say = (fault: string, help: string): Wording => ({
    code: 'needs-out-of-scope',
    message: `${quote(label)} needs ${quote(need.label)}, ${fault}`,
    help,
  });
  const other = quote(need.outer);
  if (need.outer === label)
    return say('which is inside it', 'remove it: a node passes only after all that is inside it');
  if (scope === undefined)
    return say(`which is inside ${other}`, `name ${other}, which passes after all that is inside it`);
  if (need.label === scope || need.label === outer)
    return say('which it is inside', 'remove it: `needs: []` starts as soon as the item does');
  const help =
    need.outer === outer
      ? 'remove it: the handler decides the order of its calls'
      : `remove it, and let ${quote(outer)} wait for ${other}: what is inside then starts after that, and can read it`;
  return say(`which is outside ${quote(scope)}`, help);
}

export function needsFinally(label: string, need: string): Wording {
  return {
    code: 'needs-out-of-scope',
    message: `${quote(label)} needs ${quote(need)}, a \`finally\` step, which starts only after all of \`steps\``,
    help: `move ${quote(label)} into \`finally\`, after ${quote(need)}, or remove this from \`needs\``,
  };
}

/** `steps` are those before the gate in its own scope. */
export function targetOutOfScope(gate: string, scope: ManifestNode, target: string, steps: readonly string[]): Wording {
  const inside = steps.length > 0 ? `send it to ${quoteList(steps, 'or')}, or ` : '';
  const [item, after] =
    scope.kind === 'tool'
      ? ['call', `give the no to ${quote(scope.caller)} as its result`]
      : ['item', `end that item; to redo ${quote(target)}, put a gate after ${quote(scope.label)}`];
  return {
    code: 'target-out-of-scope',
    message: `a no at ${quote(gate)} is about one ${item} of ${quote(scope.label)}, so it cannot go to ${quote(target)}, which is outside`,
    help: `${inside}write final: 'decline' to ${after}`,
  };
}

export function targetInTool(gate: string, target: string, { label, caller }: ToolNode): Wording {
  return {
    code: 'target-out-of-scope',
    message: `a no at ${quote(gate)} cannot go to ${quote(target)}, which runs only when ${quote(caller)} calls ${quote(label)}`,
    help: `send it to ${quote(caller)}, or move the gate into the tool`,
  };
}

export function listKeyInvalid(owner: string, fault: string, key: string | undefined): Wording {
  return {
    code: 'list-invalid',
    message: `in \`over\` of ${owner}, ${fault}`,
    help:
      key === undefined
        ? "list each text or number once; for objects, name the field that tells them apart, such as key: 'id'"
        : `give every item its own text or number at ${quote(key)}, or choose another \`key\``,
  };
}

export function listTooLong(owner: string, length: number, maxItems: number | undefined): Wording {
  const isOverLimit = length > LIMITS.items;
  return {
    code: 'list-invalid',
    message: `\`over\` of ${owner} has ${length} items, and ${isOverLimit ? `the limit is ${LIMITS.items}` : `its \`maxItems\` is ${maxItems}`}`,
    help: isOverLimit ? 'make each item a batch' : 'remove `maxItems`: a list that is written in place needs none',
  };
}
