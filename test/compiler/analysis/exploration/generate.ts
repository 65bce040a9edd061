import fc from 'fast-check';
import { z } from 'zod';
import {
  approval,
  atMost,
  check,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  workflow,
} from '../../../../compiler/dsl/index.js';
import { clausesOf, evaluate, splitKey } from '../../../../schemas/manifest/condition.js';

/**
 * The kinds of random workflow. `crowded` has many gates on shared budgets that are near the point at which they
 * starve. `conditional` reads the input and outputs that can change between rounds. `guarded` adds rules to that.
 * `staffed` has approvals that differ in who must answer, and rules that ask for a strong yes or for every node.
 * `delegated` adds approvers from data, `quorum: 'all'` and `delegable` to that.
 */
export const FAMILIES = {
  plain: { nodes: [4, 7], gates: 0.45, conditions: 0, irreversible: 0.15, shared: 0.3, rules: 0 },
  crowded: { nodes: [5, 7], gates: 0.65, conditions: 0, irreversible: 0, shared: 0.8, rules: 0 },
  conditional: { nodes: [4, 6], gates: 0.45, conditions: 0.45, irreversible: 0.15, shared: 0.3, rules: 0 },
  guarded: { nodes: [4, 6], gates: 0.45, conditions: 0.5, irreversible: 0, shared: 0, rules: 8 },
  staffed: { nodes: [2, 4], gates: 0.6, conditions: 0.2, irreversible: 0, shared: 0, rules: 8, people: true },
  delegated: {
    nodes: [2, 3],
    gates: 0.7,
    conditions: 0.1,
    irreversible: 0,
    shared: 0,
    rules: 8,
    people: true,
    seats: true,
  },
};

const LEVELS = ['low', 'mid', 'high'];
const AMOUNTS = [0, 1, 1.5, 2, 3];
/** Each person's groups. Some are named in lists and some are not, and one is in no group and no list. */
const PEOPLE = { ana: [], bo: ['@ops'], fay: ['@fin'], flo: ['@fin', '@ops'], fred: ['@fin'], oz: ['@ops'], zed: [] };
const STARTERS = ['ana', 'bo', 'fay', 'zed'];
/** What a run's data may name: one person, several, an outsider, a group, or nobody. */
const REVIEWERS = [['flo'], ['ana', 'bo'], ['flo', 'zed'], ['@fin', '@ops'], []];
const LISTS = [['@fin'], ['@fin'], ['@ops'], ['@fin', 'ana'], ['@fin', '@ops'], ['ana', 'bo']];

/** A declaration whose structure is sound, and for each source of values one value of each kind that matters. */
export function generate(familyName, seed) {
  const family = FAMILIES[familyName];
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 1000 });
  const chance = (probability) => draws.pop() < probability * 10_000;
  const pick = (items) => items[draws.pop() % items.length];
  const between = (least, most) => least + (draws.pop() % (most - least + 1));
  const sometimes = (probability, make) => (chance(probability) ? make() : undefined);

  const gateKinds = family.people ? ['check', 'approval', 'approval', 'approval'] : ['check', 'approval'];
  const nodes = [];
  const conditions = [];
  const condition = (upstream) => {
    const comparison = () => {
      const source = pick(['input', ...upstream.filter(({ kind }) => kind === 'step').map(({ label }) => label)]);
      if (source === 'input') return ['input.amount', { [pick(['gt', 'gte', 'lt', 'lte'])]: pick([1, 2]) }];
      return [`${source}.level`, pick([pick(LEVELS), { not: pick(LEVELS) }, { in: ['low', 'mid'] }])];
    };
    const clause = () => Object.fromEntries([comparison(), ...(chance(0.15) ? [comparison()] : [])]);
    conditions.push(chance(0.15) ? [clause(), clause()] : clause());
    return conditions.at(-1);
  };

  const seatTerms = () => {
    const approvers = pick([['ana', 'bo'], { from: 'input.reviewers', within: pick(LISTS) }]);
    const delegable = sometimes(0.6, () => pick(LISTS));
    return { approvers, delegable, quorum: pick([undefined, 2, 'all']), excludeStarter: chance(0.4) };
  };
  const approvalTerms = () => {
    if (family.seats) return seatTerms();
    const approvers = chance(0.75) ? pick(LISTS) : pick(['anyone', 'starter']);
    const escalate = sometimes(approvers === 'anyone' ? 0 : 0.3, () => ({ after: '1s', to: pick(LISTS) }));
    const isRoomy = approvers !== 'starter' || escalate !== undefined;
    return { approvers, escalate, quorum: sometimes(isRoomy && 0.5, () => 2), excludeStarter: isRoomy && chance(0.5) };
  };

  const workflowBudget = sometimes(family.shared, () => between(1, 5));
  const optional = new Set(chance(0.3) ? ['input'] : []);
  for (let left = between(...family.nodes); left > 0; left--) {
    const needs = nodes.filter((_, at) => chance(at === nodes.length - 1 ? 0.7 : 0.2));
    const upstream = [...new Set(needs.flatMap((need) => [need, ...need.upstream]))];
    const steps = upstream.filter(({ kind }) => kind === 'step');
    const kind = steps.length > 0 && chance(family.gates * 1.3) ? pick(gateKinds) : 'step';
    const label = `${kind}${nodes.length}`;
    const options = {
      needs: needs.map((need) => need.label),
      tags: chance(0.4) ? ['marked'] : undefined,
      [kind === 'approval' ? 'waiveWhen' : 'when']: sometimes(family.conditions, () => condition(upstream)),
    };
    if (kind === 'step') {
      if (chance(0.2)) optional.add(label);
      options.output = z.object({ level: optional.has(label) ? z.enum(LEVELS).optional() : z.enum(LEVELS) });
      options.irreversible = sometimes(family.irreversible, () => true);
      options.maxKickbacks = sometimes(family.shared / 2, () => between(1, 3));
    } else if (chance(family.people ? 0.5 : 0.1)) options.final = true;
    else {
      const targets = [...new Set([pick(steps), ...(chance(0.3) ? [pick(steps)] : [])])];
      const covered = workflowBudget || targets.every((target) => target.options.maxKickbacks);
      options.target = targets.map((target) => target.label);
      options.maxKickbacks = sometimes(covered ? 0.8 : 1, () => pick([1, 1, 2]));
      options.onExhausted = sometimes(0.08, () => pick(['fail', 'ask']));
    }
    if (kind === 'approval') {
      Object.assign(
        options,
        { question: 'Go on?' },
        chance(0.15) && { about: pick(steps).label, keepIfUnchanged: true },
      );
    }
    if (family.people && kind === 'approval') Object.assign(options, approvalTerms());
    else if (family.people && options.onExhausted === 'ask') options.approvers = 'anyone';
    nodes.push({ kind, label, options, upstream });
  }

  if (family.people) nodes.push(lastStep(nodes));
  const guardable = nodes.filter(({ kind }) => kind !== 'approval');
  const tagged = (among) => among.some(({ options }) => options.tags) && chance(0.2);
  const selector = (among) => (tagged(among) ? { tag: 'marked' } : pick(among).label);
  const rules = Array.from({ length: family.rules }, (_, at) => {
    const guarded = pick([pick(guardable), guardable.at(-1)]);
    const guards = guarded.options.tags && chance(0.5) ? { tag: 'marked' } : guarded.label;
    // In this mode a run goes on past a violation, so one search judges all the rules.
    const options = { id: `rule${at}`, mode: 'warn', when: sometimes(0.5, () => condition(guarded.upstream)) };
    const approvals = nodes.filter(({ kind }) => kind === 'approval');
    if (family.people) {
      const last = pick(['last', { irreversible: true }]);
      const target = guarded.label === 'last' || chance(0.6) ? last : guards;
      if (at % 4 === 3 && nodes.some(({ options }) => options.tags))
        return requireBefore({ tag: 'marked', every: true }, target, options);
      // Most rules ask for about what one approval gives, so that many are proved and many only just fail.
      const like = approvals.length > 0 ? pick(approvals).options : {};
      const bound = like.approvers?.within ?? like.approvers;
      const list = Array.isArray(bound) && chance(0.7) ? bound : pick(LISTS);
      return requireHumanBefore(target, {
        ...options,
        gate: sometimes(approvals.length && 0.15, () => selector(approvals)),
        quorum: sometimes(like.quorum ? 0.7 : 0.15, () => 2),
        among: sometimes(0.6, () => [
          ...new Set([...list, ...((chance(0.5) && (like.escalate?.to ?? like.delegable)) || [])]),
        ]),
        excludeStarter: chance(like.excludeStarter ? 0.7 : 0.15),
      });
    }
    return [
      () =>
        requireHumanBefore(guards, { ...options, gate: sometimes(approvals.length && 0.3, () => selector(approvals)) }),
      () => requireBefore(selector(guarded.upstream.length > 0 ? guarded.upstream : nodes), guards, options),
      () => neverAfter(selector(nodes), guards, options),
      () => atMost(guards, pick([0, 1, 1, 2, 2]), options),
    ][at % 4]();
  });

  const declaration = workflow('random', {
    input: z.object({
      amount: optional.has('input') ? z.number().optional() : z.number(),
      ...(family.seats && { reviewers: z.array(z.string()) }),
    }),
    maxKickbacks: workflowBudget,
    steps: nodes.map(({ kind, label, options }) => ({ step, check, approval })[kind](label, options)),
    rules,
  });
  const valuesOf = (source) => {
    const all = source === 'input' ? AMOUNTS.map((amount) => ({ amount })) : LEVELS.map((level) => ({ level }));
    const tests = conditions
      .flatMap((each) => clausesOf(each).flatMap(Object.entries))
      .filter(([key]) => splitKey(key).source === source);
    const isSubject = nodes.some(({ options }) => options.about === source);
    const outcomes = (value) =>
      JSON.stringify([
        isSubject && value.level === 'low',
        tests.map(([key, test]) => evaluate({ [key]: test }, () => ({ ran: true, value }))),
      ]);
    const values = [
      ...new Map([...all, ...(optional.has(source) ? [{}] : [])].map((value) => [outcomes(value), value])).values(),
    ];
    if (source !== 'input' || !family.seats) return values;
    const isRead = nodes.some(({ options }) => options.approvers?.from);
    return values.flatMap((value) => (isRead ? REVIEWERS : [[]]).map((reviewers) => ({ ...value, reviewers })));
  };
  return {
    declaration,
    valuesOf,
    ...(family.people ? { people: PEOPLE, starters: STARTERS } : { people: { dana: [] } }),
  };
}

/** A step after all the others, so that a rule has something to be proved for. */
function lastStep(nodes) {
  const options = {
    needs: nodes.map(({ label }) => label),
    output: z.object({ level: z.enum(LEVELS) }),
    irreversible: true,
  };
  return { kind: 'step', label: 'last', options, upstream: [...nodes] };
}
