import { evaluate } from '../../../../schemas/manifest/condition.js';

/**
 * Says which rules the last event of a log breaks, if it is a start. It reads the rules as they were written and the
 * log as it is, and shares no code with the lowering of rules, the prover or the machine's own verdict.
 * `people` has the groups that each person is really in, whatever the log says of them.
 */
export function judgeOf({ declaration, manifest, people }) {
  const nodes = new Map(manifest.nodes.map((node) => [node.label, node]));
  const upstream = (label) => nodes.get(label).needs.flatMap((need) => [need, ...upstream(need)]);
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

  const isStrong = ({ quorum = 1, among, excludeStarter }, names, starter) =>
    new Set(names).size >= quorum &&
    !(excludeStarter && names.includes(starter)) &&
    names.every((name) => !among || [name, ...people[name]].some((key) => among.includes(key)));

  function brokenBy(log) {
    const { type, label, round } = log.at(-1);
    const guarding = type === 'node-started' ? rules.filter(({ guards }) => guards.includes(label)) : [];
    if (guarding.length === 0) return [];
    const [{ input, by: starter }] = log;
    const before = upstream(label);
    const standing = new Map();
    for (const event of log) {
      if (event.type === 'node-passed' && before.includes(event.label)) standing.set(event.label, event);
      for (const voided of event.voided ?? []) standing.delete(voided);
    }
    const starts = log.filter(
      (event) => event.type === 'node-started' || event.kind === 'approval' || event.kept === true,
    );
    const yesesAt = ({ requestId }) =>
      log.filter((event) => event.type === 'request-answered' && event.requestId === requestId).map(({ by }) => by);
    const isKept = {
      requireHumanBefore: (rule) =>
        [...standing.values()].some(
          (passed) =>
            nodes.get(passed.label).kind === 'approval' &&
            (!rule.gate || select(rule.gate).includes(passed.label)) &&
            isStrong(rule, yesesAt(passed), starter),
        ),
      requireBefore: ({ earlier }) => select(earlier)[earlier.every ? 'every' : 'some']((other) => standing.has(other)),
      neverAfter: ({ earlier }, forbidding = select(earlier)) =>
        !starts.some((start) => forbidding.includes(start.label) && (start.label !== label || start.round < round)),
      atMost: ({ rounds }) => round <= rounds,
    };
    const read = (source) => ({ ran: true, value: source === 'input' ? input : standing.get(source)?.output });
    return guarding
      .filter((rule) => !(rule.when && evaluate(rule.when, read) === false) && !isKept[rule.kind](rule))
      .map(({ id }) => id);
  }

  /** All that the rules can tell of the people who gave a yes. */
  const traitsOf = (names, starter) => rules.map((rule) => Number(isStrong(rule, names, starter))).join('');
  return { brokenBy, traitsOf };
}
