import type { Message } from '../finding.js';
import { arrows, describeValue, quote } from '../words.js';

export const graphCodes = {
  'label-invalid': {
    severity: 'error',
    summary:
      "A label or a workflow's name must start with a letter and go on with at most 63 letters, digits, `_` or `-`. No node may be labelled `input`, which conditions use for the run's input.",
  },
  'label-duplicate': {
    severity: 'error',
    summary: 'Two nodes share a label, letter case aside, so a `target`, a handler or an answer could mean either.',
  },
  'needs-unknown': {
    severity: 'error',
    summary: 'A node waits for a label that is not in the workflow, so it could never start.',
  },
  'needs-cycle': {
    severity: 'error',
    summary:
      "Nodes wait for each other, so none of them could start. A node without `needs` waits for everything listed before it. The only way back is a gate's `target`.",
  },
} as const;

export function labelInvalid(label: unknown, use: 'label' | 'name'): Message {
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

export function labelReserved(): Message {
  return {
    code: 'label-invalid',
    message: '"input" cannot be a label: conditions and `about` use it for the input of the run',
    help: 'choose another, such as "read-input"',
  };
}

export function labelDuplicate(label: string, first: string): Message {
  return {
    code: 'label-duplicate',
    message:
      label === first
        ? `two nodes are labelled ${quote(label)}`
        : `the labels ${quote(label)} and ${quote(first)} differ only in letter case`,
    help: 'give each node a label of its own',
  };
}

export function needsUnknown(label: string, need: string, meant: string | undefined): Message {
  return {
    code: 'needs-unknown',
    message: `${quote(label)} needs ${quote(need)}, which is not in this workflow`,
    help: meant ? `did you mean ${quote(meant)}?` : 'name a node of this workflow, or remove it from `needs`',
  };
}

/** In `cycle` each label needs the next. `implicit` is one of them that has no `needs` of its own. */
export function needsCycle(cycle: readonly string[], implicit: string | undefined): Message {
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
