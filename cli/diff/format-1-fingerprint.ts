import type { Manifest } from '../../schemas/manifest/manifest.js';
import { nameKey } from '../../schemas/manifest/people.js';
import { digest } from '../../schemas/values/digest.js';

const LEFT_OUT = ['description', 'question', 'maxRounds', 'output', 'form', 'detail', 'value', 'status', 'provedBy'];
const SETS = ['needs', 'tags', 'about', 'distinctFrom', 'guards', 'earlier', 'gates'];
const PEOPLE = ['approvers', 'to'];
const NESTED = ['suspend', 'escalate'];

/** The fingerprint that release 0.1.0 wrote into a manifest. It only tells whether one has been edited by hand. */
export function format1Fingerprint({ name, budgets, nodes, rules }: Manifest): string {
  return digest({
    name,
    maxKickbacks: budgets.workflow ?? undefined,
    nodes: Object.fromEntries(nodes.map((node) => [node.label, essenceOf(node)])),
    rules: Object.fromEntries(rules.map((rule) => [rule.id, essenceOf(rule)])),
  });
}

function essenceOf(part: object): object {
  const kept = Object.entries(part).filter(([field]) => !LEFT_OUT.includes(field));
  return Object.fromEntries(
    kept.map(([field, value]) => {
      if (NESTED.includes(field)) return [field, essenceOf(value)];
      if (PEOPLE.includes(field) && Array.isArray(value)) return [field, [...new Set(value.map(nameKey))].sort()];
      return [field, SETS.includes(field) ? [...new Set(value)].sort() : value];
    }),
  );
}
