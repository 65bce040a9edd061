import type { ApprovalNode } from '../../../../schemas/manifest/manifest.js';
import { boundOf, escalatedTo, includesName, isComputed } from '../../../../schemas/manifest/people.js';
import type { Shortfall } from '../../../../schemas/manifest/strength.js';
import { quote, quoteList } from '../../words.js';

// How an approval asks for less than a rule does, and the edit that mends it.

export function lackOf(gate: ApprovalNode, shortfall: Shortfall): string {
  switch (shortfall.option) {
    case 'quorum':
      if (gate.quorum === 'all' && isComputed(gate.approvers))
        return `needs all of ${quote(gate.approvers.from)}, which may be one person`;
      return `needs ${shortfall.given === 1 ? 'one yes' : `${shortfall.given} yeses`}`;
    case 'excludeStarter':
      return 'does not bar the starter';
    case 'among': {
      const { outsiders } = shortfall;
      if (typeof outsiders === 'string')
        return `takes a yes from ${outsiders === 'starter' ? 'the starter' : 'anyone'}`;
      const ways = listsWith(gate, outsiders).map(({ option, names }) => quoteList(names, 'or') + WHEN_ASKED[option]);
      return `takes a yes from ${ways.join(', or from ')}`;
    }
  }
}

export function strengthFix(gate: ApprovalNode, shortfall: Shortfall): string {
  switch (shortfall.option) {
    case 'quorum':
      return `write quorum: ${shortfall.asked}`;
    case 'excludeStarter':
      return 'write excludeStarter: true';
    case 'among': {
      const { outsiders } = shortfall;
      if (typeof outsiders === 'string') return "set `approvers` to the rule's `among`";
      return listsWith(gate, outsiders)
        .map(
          ({ option, names }) =>
            `take ${quoteList(names, 'and')} out${option === 'approvers' ? '' : ` of \`${option}\``}`,
        )
        .join(', ');
    }
  }
}

const WHEN_ASKED = {
  approvers: '',
  within: ' if its list names them',
  escalate: ' once it escalates',
  delegable: ' if they are handed a seat',
};

/** The options of an approval that let these people in. */
function listsWith(
  gate: ApprovalNode,
  people: readonly string[],
): { option: keyof typeof WHEN_ASKED; names: string[] }[] {
  const listed = boundOf(gate.approvers);
  const lists = [
    [isComputed(gate.approvers) ? 'within' : 'approvers', typeof listed === 'object' ? listed : []],
    ['escalate', escalatedTo(gate)],
    ['delegable', gate.delegable ?? []],
  ] as const;
  return lists
    .map(([option, list]) => ({ option, names: list.filter((name) => includesName(people, name)) }))
    .filter(({ names }) => names.length > 0);
}
