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

/** A node, and the scope that it is inside. */
interface Placed {
  readonly label: string;
  readonly scope?: string;
}

export function needsOutOfScope({ label, scope }: Placed, need: Placed): Wording {
  const say = (fault: string, help: string): Wording => ({
    code: 'needs-out-of-scope',
    message: `${quote(label)} needs ${quote(need.label)}, ${fault}`,
    help,
  });
  const outer = quote(need.scope ?? need.label);
  if (need.scope === label) return say('which is inside it', 'remove it: a scope passes when all its items have');
  if (scope === undefined)
    return say(`which is inside ${outer}`, `name ${outer}, which passes when all its items have`);
  if (scope === need.label) return say('which it is inside', 'remove it: `needs: []` starts as soon as the item does');
  return say(
    `which is outside ${quote(scope)}`,
    `remove it, and let ${quote(scope)} wait for ${outer}: a node inside starts after all that its scope waits for, and can read it`,
  );
}

export function needsFinally(label: string, need: string): Wording {
  return {
    code: 'needs-out-of-scope',
    message: `${quote(label)} needs ${quote(need)}, a \`finally\` step, which starts only after all of \`steps\``,
    help: `move ${quote(label)} into \`finally\`, after ${quote(need)}, or remove this from \`needs\``,
  };
}

/** `steps` are those before the gate in its own scope. */
export function targetOutOfScope(gate: string, scope: string, target: string, steps: readonly string[]): Wording {
  const inside = steps.length > 0 ? `send it to ${quoteList(steps, 'or')}, or ` : '';
  return {
    code: 'target-out-of-scope',
    message: `a no at ${quote(gate)} is about one item of ${quote(scope)}, so it cannot go to ${quote(target)}, which is outside`,
    help: `${inside}write final: 'decline' to end that item; to redo ${quote(target)}, put a gate after ${quote(scope)}`,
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
