import type { HumanRule, ManifestRule } from './manifest.js';

export function nameRules(rules: readonly { id: string }[]): string {
  return `${rules.length === 1 ? 'rule' : 'rules'} ${rules.map(({ id }) => id).join(', ')}`;
}

/** What a rule asks of one node that it guards: in its author's words, if it has a description. */
export function describeRule(rule: ManifestRule, label: string): string {
  if (rule.description !== undefined) return rule.description;
  const list = (labels: readonly string[], joiner = 'or'): string =>
    labels.map((other) => `"${other}"`).join(` ${joiner} `);
  switch (rule.kind) {
    case 'requireHumanBefore':
      return `"${label}" needs ${describeYes(rule)}${rule.gates?.length ? ` at ${list(rule.gates)}` : ''} first`;
    case 'requireBefore': {
      const passed =
        rule.every && rule.earlier.length > 1
          ? `${list(rule.earlier, 'and')} have`
          : `${list(rule.earlier) || 'a node that this workflow lacks'} has`;
      return `"${label}" starts only after ${passed} passed`;
    }
    case 'neverAfter':
      return `"${label}" never starts once ${list(rule.earlier)} has started`;
    case 'atMost':
      return `"${label}" starts in at most ${rule.rounds} ${rule.rounds === 1 ? 'round' : 'rounds'}`;
  }
}

/** `a person's yes`, or `a yes from 2 people among @finance (not the starter)`. */
export function describeYes({ quorum = 1, among, excludeStarter }: HumanRule): string {
  const bar = excludeStarter ? ' (not the starter)' : '';
  if (quorum > 1) return `a yes from ${quorum} people${among ? ` among ${among.join(', ')}` : ''}${bar}`;
  return `${among ? `a yes from ${among.join(' or ')}` : "a person's yes"}${bar}`;
}
