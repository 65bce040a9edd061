/*
 * Tokens and webhooks are written once, in the SQL that SQLite and Postgres share. Tables are named `store.<name>`.
 *
 * A transaction is a generator that yields statements and is given their rows. SQLite can then run it to its end without
 * returning to the event loop, as its file lock requires, while Postgres awaits each statement.
 */

export type Value = string | number | null;

/** The time in milliseconds by the database's clock, which all machines that share it agree on. */
export const NOW: unique symbol = Symbol('now');

/** There is one more text than there are values. */
export interface Statement {
  readonly texts: readonly string[];
  readonly values: readonly (Value | typeof NOW)[];
}

/** Each statement names the type of its own rows, so whoever runs the work passes them on as `never`. */
export type Work<Result> = Generator<Statement, Result, never[]>;

/** Where tokens, sessions and undelivered webhooks are kept. Every failure of it is a `RemandError`. */
export interface InboxDatabase {
  /** One statement that only reads. */
  query<Row>(statement: Statement): Promise<Row[]>;
  /** Transactions with the same `lock` run one at a time, in all processes. Work that was rolled back may be run again. */
  transaction<Result>(lock: string, work: () => Work<Result>): Promise<Result>;
  /** Lets the calls that have been made finish first. */
  close(): Promise<void>;
}

/** A value becomes a parameter, a statement is spliced in, and a list of statements is spliced in with commas. */
export function sql(
  strings: readonly string[],
  ...parts: (Value | typeof NOW | Statement | readonly Statement[])[]
): Statement {
  const texts = [strings[0] ?? ''];
  const values: (Value | typeof NOW)[] = [];
  const append = (text = ''): number => texts.push(`${texts.pop()}${text}`);
  for (const [index, part] of parts.entries()) {
    const pieces: readonly Statement[] =
      typeof part === 'object' && part !== null ? [part].flat() : [{ texts: ['', ''], values: [part] }];
    for (const [position, piece] of pieces.entries()) {
      append(`${position > 0 ? ', ' : ''}${piece.texts[0]}`);
      texts.push(...piece.texts.slice(1));
      values.push(...piece.values);
    }
    append(strings[index + 1]);
  }
  return { texts, values };
}

/** In a transaction: `const found = yield* rows<Row>(statement)`. One whose rows do not matter is simply yielded. */
export function* rows<Row>(statement: Statement): Work<Row[]> {
  return yield statement;
}
