import { evaluate } from '../../../../schemas/manifest/condition.js';

const STARTS = ['node-started', 'each-started', 'wait-started'];

/**
 * Says which rules the last event of a log breaks, if it is a start. It reads the rules as they were written and the
 * log as it is, and shares no code with the lowering of rules, the prover or the machine's own verdict.
 * `people` has the groups that each person is really in, whatever the log says of them.
 */
export function judgeOf({ declaration, manifest, people }) {
  const nodes = new Map(manifest.nodes.map((node) => [node.label, node]));
  const upstream = (label) => {
    const { needs, caller, scope = caller } = nodes.get(label);
    return [...needs.flatMap((need) => [need, ...upstream(need)]), ...(scope ? upstream(scope) : [])];
  };
  const select = (selector) =>
    manifest.nodes
      .filter(({ label, tags = [], irreversible }) =>
        selector.irreversible ? irreversible : selector.tag ? tags.includes(selector.tag) : label === selector,
      )
      .map(({ label }) => label);
  const rules = declaration.arguments[1].rules.map(({ kind, arguments: given }) => {
    const [earlier, guarded] = kind === 'requireBefore' || kind === 'neverAfter' ? given : [undefined, given[0]];
    return { kind, earlier, guards: select(guarded), rounds: given[1], ...given.at(-1) };
  });

  const isStrong = ({ quorum = 1, among, excludeStarter }, names, starter, seats = []) =>
    new Set(names).size >= quorum &&
    !(excludeStarter && [...names, ...seats].includes(starter)) &&
    names.every((name) => !among || [name, ...people[name]].some((key) => among.includes(key)));

  /** What has passed and not been voided, and which items are declined, by label and item. */
  function standingIn(log) {
    const [standing, declined] = [new Map(), new Map()];
    for (const event of log) {
      if (event.type === 'node-passed') standing.set(`${event.label}:${event.item}`, event);
      if (event.type === 'item-declined') declined.set(`${event.label}:${event.item}`, event);
      if (event.type !== 'kickback') continue;
      const only = event.items ?? (event.item === undefined ? undefined : [event.item]);
      for (const events of [standing, declined]) {
        for (const [id, { label, item }] of events) {
          const isSpared = only && nodes.get(label).scope === nodes.get(event.target).scope && !only.includes(item);
          if (event.voided.includes(label) && !isSpared) events.delete(id);
        }
      }
    }
    return { standing, declined: [...declined.values()] };
  }

  function brokenBy(log) {
    const { type, label, item, round } = log.at(-1);
    const guarding = type === 'node-started' ? rules.filter(({ guards }) => guards.includes(label)) : [];
    if (guarding.length === 0) return [];
    const [{ input, by: starter }] = log;
    const { scope } = nodes.get(label);
    const before = upstream(label);
    // A call has the outside as it stood when it was made, and inside only what has happened since.
    const call = log.findLast((event) => event.type === 'call-started' && event.label === scope && event.item === item);
    const isInCall = (event) => nodes.get(event.label)?.scope === scope && event.item === item;
    const { standing, declined } = standingIn(
      call ? log.filter((event) => event.seq > call.seq === isInCall(event)) : log,
    );
    const passed = (other) =>
      before.includes(other) ? standing.get(`${other}:${nodes.get(other).scope ? item : undefined}`) : undefined;
    const itemsOf = (list) => {
      const { over } = nodes.get(list);
      if (typeof over !== 'string') return over;
      return (over === 'input.list' ? input : passed('plan').output).list;
    };
    const passedInAll = (other, { scope: list } = nodes.get(other)) =>
      passed(list) &&
      itemsOf(list).every(({ id }) => standing.has(`${other}:${id}`) && !declined.some((no) => no.item === id));
    const starts = log.filter(
      (event) => STARTS.includes(event.type) || event.kind === 'approval' || event.kept === true,
    );
    const others = starts.filter((start) => start.label !== label || start.item !== item || start.round !== round);
    const yesesAt = ({ requestId }, key) =>
      log.filter((event) => event.type === 'request-answered' && event.requestId === requestId).map((yes) => yes[key]);
    const isKept = {
      requireHumanBefore: (rule) =>
        before.some(
          (other) =>
            nodes.get(other).kind === 'approval' &&
            (!call || nodes.get(other).scope === scope) &&
            passed(other) &&
            (!rule.gate || select(rule.gate).includes(other)) &&
            isStrong(rule, yesesAt(passed(other), 'by'), starter, yesesAt(passed(other), 'onBehalfOf')),
        ),
      requireBefore: ({ earlier }) =>
        earlier.every
          ? select(earlier).every((other) => passed(other) || passedInAll(other))
          : select(earlier).some(passed),
      neverAfter: ({ earlier }) => !others.some((start) => select(earlier).includes(start.label)),
      atMost: ({ rounds }) =>
        new Set(others.flatMap((start) => (start.label === label ? `${start.item} ${start.round}` : []))).size < rounds,
    };
    const read = (source) => {
      if (source === 'input') return { ran: true, value: input };
      if (source === 'item' && scope)
        return { ran: true, value: call?.input ?? itemsOf(scope).find(({ id }) => id === item) };
      return before.includes(source) ? { ran: passed(source) !== undefined, value: passed(source)?.output } : undefined;
    };
    return guarding
      .filter((rule) => !(rule.when && evaluate(rule.when, read) === false) && !isKept[rule.kind](rule))
      .map(({ id }) => id);
  }

  /** All that the rules can tell of the people who gave a yes. */
  const traitsOf = (...yes) => rules.map((rule) => Number(isStrong(rule, ...yes))).join('');
  return { brokenBy, traitsOf };
}
