import { type Catalogue, latest, type Row } from './catalogue.js';

/*
 * Temporal cannot sort a listing, but it can count. So the first rows by some time are found by counting up to a bound,
 * which is moved until about one page lies within it. Only those are fetched, and sorted here.
 */
export interface Order {
  /** The search attribute that holds the time. */
  readonly attribute: string;
  readonly timeOf: (row: Row) => string | undefined;
  /** 1 for the oldest first, -1 for the newest. */
  readonly direction: 1 | -1;
}

/** A batch may be this many times what is wanted, which saves some counts. */
const SLACK = 3;
/** Some rows will not fit, such as that of the cursor. */
const SPARE = 5;
const MOST_WANTED = 250;

/** The rows that fit the conditions, in order and in batches. `others` were found otherwise, and are merged in. */
export async function* inOrder(
  catalogue: Catalogue,
  conditions: readonly string[],
  { attribute, timeOf, direction }: Order,
  limit: number,
  others: Promise<readonly Row[]>,
): AsyncGenerator<Row[]> {
  const wanted = Math.min(limit + SPARE, MOST_WANTED);
  // A rank is a time that grows in the direction of the order.
  const rankOf = (row: Row): number => direction * Date.parse(timeOf(row) ?? '');
  const sorted = (rows: Row[]): Row[] =>
    rows.sort((left, right) => rankOf(left) - rankOf(right) || direction * (left.id < right.id ? -1 : 1));
  const timeAt = (rank: number): string => new Date(direction * rank).toISOString();
  const upTo = (rank: number): string => `${attribute} ${direction > 0 ? '<=' : '>='} '${timeAt(rank)}'`;
  const beyond = (rank: number): string => `${attribute} ${direction > 0 ? '>' : '<'} '${timeAt(rank)}'`;

  for (let from = -Infinity; from < Infinity; ) {
    const rest = from === -Infinity ? conditions : [...conditions, beyond(from)];
    const [sample, merged] = await Promise.all([catalogue.page(rest, SLACK * wanted + 1), others]);
    const ranks = sorted(sample.rows).map(rankOf);
    const count = (rank: number): Promise<number> => catalogue.count([...rest, upTo(rank)]);
    const bound = sample.next ? await findBound(ranks, wanted, count) : Infinity;
    const listed = sample.next ? await catalogue.search(bound < Infinity ? [...rest, upTo(bound)] : rest) : sample.rows;
    yield sorted(latest([...listed, ...merged]).filter((row) => rankOf(row) > from && rankOf(row) <= bound));
    from = bound;
  }
}

/** A rank up to which there are the rows wanted, and not many more. It strides away from a sample, then bisects. */
async function findBound(sample: number[], wanted: number, count: (rank: number) => Promise<number>): Promise<number> {
  let high = sample[wanted - 1] ?? Infinity;
  if (high === Infinity) return high;
  let low = -Infinity;
  let stride = Math.max(1, high - (sample[0] ?? high));
  for (let within = await count(high); within > SLACK * wanted && high - low > 1; ) {
    stride *= 4;
    const probe = high - Math.min(stride, Math.floor((high - low) / 2));
    const counted = await count(probe);
    if (counted < wanted) low = probe;
    else [high, within] = [probe, counted];
  }
  return high;
}
