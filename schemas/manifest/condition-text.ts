import { type Condition, clausesOf, type Operators, type Scalar } from './condition.js';

const BOUNDS = [
  ['gt', '>'],
  ['gte', '≥'],
  ['lt', '<'],
  ['lte', '≤'],
] as const;

/** A condition as one would read it aloud: `input.amount > 1000 and triage.severity = "high"`. */
export function describeCondition(condition: Condition): string {
  const clauses = clausesOf(condition).map((clause) =>
    Object.entries(clause).flatMap(([key, test]) => comparisons(test).map((comparison) => `${key} ${comparison}`)),
  );
  return clauses
    .map((parts) => (clauses.length > 1 && parts.length > 1 ? `(${parts.join(' and ')})` : parts.join(' and ')))
    .join(' or ');
}

function comparisons(test: Scalar | Operators): string[] {
  if (test === null || typeof test !== 'object') return [`= ${JSON.stringify(test)}`];
  return [
    ...(test.ran === undefined ? [] : [test.ran ? 'ran' : 'did not run']),
    ...(test.exists === undefined ? [] : [test.exists ? 'exists' : 'does not exist']),
    ...(test.contains === undefined ? [] : [`contains ${JSON.stringify(test.contains)}`]),
    ...(test.in === undefined ? [] : [`in [${test.in.map((option) => JSON.stringify(option)).join(', ')}]`]),
    ...(test.not === undefined ? [] : [`≠ ${JSON.stringify(test.not)}`]),
    ...BOUNDS.flatMap(([operator, sign]) => (test[operator] === undefined ? [] : [`${sign} ${test[operator]}`])),
  ];
}
