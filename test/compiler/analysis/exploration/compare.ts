import { build, diagnose } from '../../../support/build.js';
import { explore } from './explore.js';
import { FAMILIES, generate } from './generate.js';
import { generateScoped } from './generate-scoped.js';
import { judgeOf } from './judge.js';

const GATE_CODES = { 'target-skippable': 'homeless', 'irreversible-rework': 'reworking', 'budget-starved': 'starved' };
const WAIT_CODES = { 'wait-ambiguous': 'mixed' };

/**
 * Sets what the compiler says of random workflows beside what the machine can do with them.
 * `missed` must stay empty. Each count is `[some, of all]`. `covered` has the kinds of event and sizes of list that were met.
 */
export function compare(family, firstSeed, workflows) {
  const missed = [];
  const falseAlarms = [];
  const counts = {};
  const count = (name, hit) => {
    const [some, all] = counts[name] ?? [0, 0];
    counts[name] = [some + Number(hit), all + 1];
  };
  const covered = new Set();
  let states = 0;
  for (let seed = firstSeed; seed < firstSeed + workflows; seed++) {
    const { declaration, valuesOf, people, starters, mostStates } = (family in FAMILIES ? generate : generateScoped)(
      family,
      seed,
    );
    const errors = diagnose(declaration).filter(({ severity }) => severity === 'error');
    const { manifest } = build(declaration, undefined, { unchecked: true });
    const seen = explore(manifest, valuesOf, {
      people,
      starters,
      mostStates,
      judge: judgeOf({ declaration, manifest, people }),
    });
    const miss = (what) => missed.push(`${family} seed ${seed}: ${what}`);
    states += seen.states;
    for (const what of [...seen.types, ...[...seen.listSizes].map((size) => `${size} items`)]) covered.add(what);
    count('searches cut short', !seen.complete);
    count('workflows that compile', errors.length === 0);
    if (seen.endless) miss('a run does not end');
    for (const fault of seen.faults) miss(fault);
    for (const id of seen.misjudged) miss(`the machine and the judge disagree on ${id}`);
    for (const { code } of errors)
      if (!(code in GATE_CODES || code in WAIT_CODES)) miss(`the generator made a ${code}`);

    for (const { label, maxRounds, targets = [], message } of manifest.nodes) {
      const rounds = seen.rounds.get(label);
      if (maxRounds !== null && rounds > maxRounds) miss(`${label} starts in ${rounds} rounds, not ${maxRounds}`);
      if (maxRounds !== null && seen.complete && errors.length === 0) count('maxRounds reached', rounds === maxRounds);
      const codes = message ? WAIT_CODES : targets.length > 0 ? GATE_CODES : {};
      for (const [code, fault] of Object.entries(codes)) {
        const flagged = errors.some((error) => error.code === code && error.labels[0] === label);
        const real = seen[fault].has(label);
        if (real && !flagged) miss(`${code} at ${label}`);
        // Another fault ends runs early, and so can hide this one from the search.
        if (!seen.complete || errors.some((error) => error.code !== code)) continue;
        count(`${code}: flagged`, flagged);
        count(`${code}: false alarms`, flagged && !real);
        if (flagged && !real) falseAlarms.push(`${family} seed ${seed}: ${code} at ${label}`);
      }
    }

    for (const rule of manifest.rules) {
      const { id, status } = rule;
      const kind = rule.every ? 'every' : rule.quorum || rule.among || rule.excludeStarter ? 'strength' : rule.kind;
      const broken = seen.broken.has(id);
      if (broken && status === 'proved') miss(`${id} is proved, and is broken`);
      // The compiler does not try to prove these.
      const isAtEnding = manifest.nodes.some(
        ({ label, on }) => rule.guards.includes(label) && on && String(on) !== 'passed',
      );
      if (!seen.complete || errors.length > 0 || isAtEnding) continue;
      count(`${kind}: can be broken`, broken);
      if (!broken) count(`${kind}: unbreakable but unproved`, status !== 'proved');
      if (!broken && status !== 'proved') falseAlarms.push(`${family} seed ${seed}: ${kind} ${id} is unproved`);
    }
  }
  return { missed, falseAlarms, counts, states, covered };
}
