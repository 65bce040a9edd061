import type { Json } from '../values/json.js';

export type Value = Json | undefined;

interface Atom<Variable, Choice = Value> {
  variable: Variable;
  accepts(value: Choice): boolean;
}

export type Formula<Variable, Choice = Value> =
  boolean | Atom<Variable, Choice> | { all: Formula<Variable, Choice>[] } | { any: Formula<Variable, Choice>[] };

type Domains<Variable, Choice> = ReadonlyMap<Variable, readonly Choice[]>;

/** Counted in values looked at, not in time, so that every machine reaches the same verdict. */
const EFFORT = 2_000_000;
const SWEPT_CONJUNCTS = 64;

/**
 * Narrows the domains until any choice from them makes the formula true. The problem is NP-complete, so the search
 * may give up; it answers `'impossible'` only when it has ruled out every choice.
 */
export function satisfy<Variable, Choice>(
  goal: Formula<Variable, Choice>,
  initial: Domains<Variable, Choice>,
): Domains<Variable, Choice> | 'impossible' | 'undecided' {
  const pending = [{ formula: goal, domains: initial }];
  const effort = { spent: 0 };
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (effort.spent > EFFORT) return 'undecided';
    const { domains } = next;
    const formula = simplify(next.formula, domains, effort);
    if (formula === true) return domains;
    if (formula === false) continue;
    const forced = conjunctsOf(formula).filter(isAtom);
    const choices = forced.length > 0 ? [forced] : branches(formula);
    for (const atoms of choices) {
      const narrowed = new Map(domains);
      if (narrow(narrowed, atoms) && sweep(formula, narrowed, effort)) pending.push({ formula, domains: narrowed });
      effort.spent += domains.size;
    }
  }
  return 'impossible';
}

export function negate<Variable, Choice>(formula: Formula<Variable, Choice>): Formula<Variable, Choice> {
  if (typeof formula === 'boolean') return !formula;
  if ('all' in formula) return { any: formula.all.map(negate) };
  if ('any' in formula) return { all: formula.any.map(negate) };
  return { variable: formula.variable, accepts: (value) => !formula.accepts(value) };
}

function isAtom<Variable, Choice>(formula: Formula<Variable, Choice>): formula is Atom<Variable, Choice> {
  return typeof formula === 'object' && 'variable' in formula;
}

/** The first open atom, false and then true: the search takes the last first. */
function branches<Variable, Choice>(formula: Formula<Variable, Choice> | undefined): Atom<Variable, Choice>[][] {
  if (typeof formula !== 'object') throw new Error('a simplified formula holds no constant');
  if (isAtom(formula)) return [[{ ...formula, accepts: (value) => !formula.accepts(value) }], [formula]];
  return branches(('all' in formula ? formula.all : formula.any)[0]);
}

function conjunctsOf<Variable, Choice>(formula: Formula<Variable, Choice>): Formula<Variable, Choice>[] {
  return typeof formula === 'object' && 'all' in formula ? formula.all : [formula];
}

/** Narrows in place. False if a variable has no value left. */
function narrow<Variable, Choice>(domains: Map<Variable, readonly Choice[]>, atoms: Atom<Variable, Choice>[]): boolean {
  return atoms.every(({ variable, accepts }) => {
    const values = domains.get(variable)?.filter(accepts) ?? [];
    domains.set(variable, values);
    return values.length > 0;
  });
}

/**
 * Draws what each conjunct of a long formula forces before it reads the next, forwards and then backwards. A chain of
 * implications is then followed in one pass, and not in one for each link. False if a conjunct cannot hold.
 */
function sweep<Variable, Choice>(
  formula: Formula<Variable, Choice>,
  domains: Map<Variable, readonly Choice[]>,
  effort: { spent: number },
): boolean {
  const parts = conjunctsOf(formula);
  if (parts.length < SWEPT_CONJUNCTS) return true;
  return [...parts, ...parts.toReversed()].every((part) => {
    const simple = simplify(part, domains, effort);
    return simple !== false && narrow(domains, conjunctsOf(simple).filter(isAtom));
  });
}

function simplify<Variable, Choice>(
  formula: Formula<Variable, Choice>,
  domains: Domains<Variable, Choice>,
  effort: { spent: number },
): Formula<Variable, Choice> {
  if (typeof formula === 'boolean') return formula;
  if (isAtom(formula)) {
    const values = domains.get(formula.variable) ?? [];
    effort.spent += values.length;
    return values.some(formula.accepts) && (values.every(formula.accepts) || formula);
  }
  const conjunction = 'all' in formula;
  const open: Formula<Variable, Choice>[] = [];
  for (const part of conjunction ? formula.all : formula.any) {
    const simple = simplify(part, domains, effort);
    if (simple === !conjunction) return simple;
    if (typeof simple === 'boolean') continue;
    for (const piece of conjunction && 'all' in simple ? simple.all : [simple]) open.push(piece);
  }
  if (open.length <= 1) return open[0] ?? conjunction;
  return conjunction ? { all: open } : { any: open };
}
