import { labelSeenFrom } from '../../../analysis/paths.js';
import type { Wording } from '../../problem.js';
import { arrows, quote, quoteList } from '../../words.js';
import { type BreachBy, type Group, itemIn, unproven } from './group.js';

// Rules that are broken by what has started before: `neverAfter` and `atMost`.

export function ruleFollows(group: Group, breach: BreachBy<'follows'>, path: readonly string[]): Wording {
  const { graph } = group;
  const { route } = breach;
  const [caller, earlierCaller] = [breach.node, breach.earlier].map(({ label }) => graph.callerOf(label));
  const [node, earlier] = [breach.node.label, breach.earlier.label].map(quote);
  if (breach.isInAnotherItem) {
    const scope = quote(breach.node.scope ?? '');
    if (caller !== undefined) {
      const witness = `order: the rule counts over all the calls of ${scope}`;
      return unproven(
        group,
        breach,
        `can start after ${earlier} has started in another call`,
        [witness],
        `write maxCalls: 1 on ${scope}`,
      );
    }
    const witness = `order: the rule counts over all the items of ${scope}, and they do not wait for each other`;
    const fix = node === earlier ? `move ${node} out of ${scope}` : `move ${earlier} out of ${scope}, to come after it`;
    return unproven(group, breach, `can start after ${earlier} has started in another item`, [witness], fix);
  }
  const fault = `can start after ${node === earlier ? 'an earlier round of its own' : earlier} has started`;
  if (route) {
    const [gate, target] = [route.gate.label, route.target.label].map(quote);
    const witness = `order: ${earlier} starts, a no at ${gate} goes back to ${target}, and that can void ${node} or reopen a gate that can`;
    const fix = `see that ${gate} decides before ${earlier} starts, or end the run there with final: true`;
    return unproven(group, breach, fault, [witness], fix);
  }
  const guarded = quoteList(group.guarded, 'and');
  if (earlierCaller === breach.node.label) {
    const witness = `order: ${node} makes the call that starts ${earlier}, fails, and is tried again`;
    return unproven(group, breach, fault, [witness], `guard a step in a tool of ${node} instead`);
  }
  if (caller !== undefined && caller === earlierCaller && breach.node.scope !== breach.earlier.scope) {
    const witness = `order: ${quote(caller)} may call its tools in any order`;
    return unproven(
      group,
      breach,
      fault,
      [witness],
      `give ${quote(breach.node.scope ?? '')} to an earlier step than ${quote(caller)}`,
    );
  }
  if ([breach.node.scope, caller].includes(breach.earlier.label))
    return unproven(group, breach, fault, [`scope: ${node} is inside ${earlier}`], `move ${guarded} before ${earlier}`);
  if (path.length === 0) {
    const needed = breach.node.scope === undefined ? guarded : quote(labelSeenFrom(graph, breach.earlier, breach.node));
    const fix = `add ${needed} to the \`needs\` of ${quote(labelSeenFrom(graph, breach.node, breach.earlier))}`;
    return unproven(group, breach, fault, ['order: neither waits for the other'], fix);
  }
  const fix = `move ${guarded} before ${earlier}, or give the two a \`when\` each that cannot both hold`;
  return unproven(group, breach, fault, [`path: ${arrows(path)}`], fix);
}

export function ruleRepeats(group: Group, breach: BreachBy<'repeats'>, allowed: number): Wording {
  const { routes, rounds, items } = breach;
  const guarded = quoteList(group.guarded, 'and');
  const fault = `can start in ${rounds ?? 'any number of'} ${rounds === 1 ? 'round' : 'rounds'}, and the rule allows ${allowed}`;
  if (allowed === 0)
    return unproven(group, breach, fault, [], `give ${guarded} a \`when\` that never holds when the rule applies`);
  const sending = routes.filter(({ gate }) => rounds !== null || gate.onExhausted === 'ask');
  const gates = quoteList([...new Set(sending.map(({ gate }) => gate.label))], 'and');
  if (items > 1 && rounds !== null) {
    const scope = quote(breach.node.scope ?? '');
    const again = rounds > items ? `, and ${rounds - items} sent back by ${gates}` : '';
    const item = itemIn(group.graph, breach.node.label);
    const witness = `rounds: one in each of ${items} ${item}s of ${scope}${again}`;
    const fix = `the rule counts over all ${item}s: allow ${rounds}, or give ${scope} ${item === 'call' ? 'a lower `maxCalls`' : 'fewer items'}${again && ' or lower budgets'}`;
    return unproven(group, breach, fault, [witness], fix);
  }
  if (rounds === null && sending.length === 0) {
    const witness = 'rounds: a person can always pay for one more list, and each new item starts afresh';
    return unproven(group, breach, fault, [witness], "write onExhausted: 'fail' on the gates that can renew the list");
  }
  if (rounds === null) {
    const witness = `rounds: at ${gates}, a person can always pay for one more no`;
    return unproven(group, breach, fault, [witness], `write onExhausted: 'fail' on ${gates}`);
  }
  const fix =
    allowed > 1
      ? `lower the budgets until ${gates} can send back ${allowed - 1} in all`
      : `move ${guarded} after ${gates}, or send that no to a later step`;
  return unproven(group, breach, fault, [`rounds: the first, and ${rounds - 1} sent back by ${gates}`], fix);
}
