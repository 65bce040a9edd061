import type { Wording } from '../problem.js';
import { arrows, describeValue, quote } from '../words.js';

export function labelInvalid(label: unknown, use: 'label' | 'name'): Wording {
  const text = typeof label === 'string' ? label : '';
  const tidied = text
    .replace(/[^\w-]+/g, '-')
    .replace(/^[^A-Za-z]+|-$/g, '')
    .slice(0, 64);
  return {
    code: 'label-invalid',
    message: `${text ? quote(text) : describeValue(label)} cannot be a ${use === 'name' ? "workflow's name" : 'label'}`,
    help: `start with a letter, then use up to 63 of A-Z, a-z, 0-9, _ and -${tidied ? `: ${quote(tidied)}` : ''}`,
  };
}

export function labelReserved(label: 'input' | 'item'): Wording {
  const reasons = {
    input: ': conditions and `about` use it for the input of the run',
    item: ' in a workflow that has a scope: conditions and paths inside use it for their item',
  };
  return {
    code: 'label-invalid',
    message: `"${label}" cannot be a label${reasons[label]}`,
    help: `choose another, such as "read-${label}"`,
  };
}

export function labelDuplicate(label: string, first: string, isAcrossScopes: boolean): Wording {
  return {
    code: 'label-duplicate',
    message:
      label === first
        ? `two nodes are labelled ${quote(label)}`
        : `the labels ${quote(label)} and ${quote(first)} differ only in letter case`,
    help: `give each node a label of its own${isAcrossScopes ? ', inside a scope as well: all handlers are in one map' : ''}`,
  };
}

export function toolShared(label: string, first: string, second: string): Wording {
  return {
    code: 'label-duplicate',
    message: `both ${quote(first)} and ${quote(second)} have the tool ${quote(label)}, but a tool belongs to one step`,
    help: 'declare a tool for each step, with other labels for it and its nodes: one function can build both',
  };
}

export function needsUnknown(label: string, need: string, meant: string | undefined): Wording {
  return {
    code: 'needs-unknown',
    message: `${quote(label)} needs ${quote(need)}, which is not in this workflow`,
    help: meant ? `did you mean ${quote(meant)}?` : 'name a node of this workflow, or remove it from `needs`',
  };
}

/** In `cycle` each label needs the next. `implicit` is one of them that has no `needs` of its own. */
export function needsCycle(cycle: readonly string[], implicit: string | undefined): Wording {
  const [first = ''] = cycle;
  return {
    code: 'needs-cycle',
    message: `${quote(first)} can never start: it waits for itself`,
    witness: [`waits for: ${arrows([...cycle, first])}`],
    help: implicit
      ? `${quote(implicit)} has no \`needs\`, so it waits for everything listed before it: list it earlier, or give it \`needs\``
      : 'remove one of these `needs`; to go back to earlier work, give a gate a `target`',
  };
}
