import { nameKey } from '../../schemas/manifest/people.js';
import { digest } from '../../schemas/values/digest.js';
import { randomId } from '../engine/ids.js';
import { parseArgument } from '../engine/values/parse.js';
import { type InboxDatabase, NOW, rows, type Statement, sql } from '../stores/inbox/database.js';
import { type Identity, identitySchema, type Viewer } from './identity.js';

const HOUR_MS = 60 * 60 * 1000;
export const SESSION_MS = 14 * 24 * HOUR_MS;

/** 200 random bits: too many to guess, so a fast hash is enough. */
const SECRET_LENGTH = 40;
/** For how long the button of a link may be pressed again. */
const REPEAT_MS = 60_000;
const LOCK = 'tokens';
const LIVE = sql`revoked IS NULL AND (tokens.expires IS NULL OR tokens.expires > ${NOW})`;
const ALL_LIVE = sql`SELECT * FROM store.tokens WHERE ${LIVE} ORDER BY rowid`;

/** All that is known of a token once it has been handed out. */
export interface Token extends Viewer {
  id: string;
  createdAt: string;
  /** Only a sign-in link has one. */
  expiresAt?: string;
}

/** The two secrets of a signed-in browser. Neither is of any use without the other. */
export interface Session {
  cookie: string;
  key: string;
}

interface Row {
  id: string;
  digest: string | null;
  name: string;
  groups: string;
  admin: number;
  operator: number;
  /** 1 for a sign-in link, whose digest is removed when it is used. */
  once: number;
  created: number;
  expires: number | null;
}

/** Every check reads the database, so a token that another process revokes stops working at once. */
export class TokenStore {
  readonly #database: InboxDatabase;
  /** Checks wait for these, so a revocation counts from the moment of the call even if nobody awaits it. */
  readonly #revocations = new Set<Promise<Token[]>>();

  constructor(database: InboxDatabase) {
    this.#database = database;
  }

  async create(identity: Identity, kind: 'token' | 'link'): Promise<Token & { token: string }> {
    const { name, groups, admin, operator } = parseArgument(identitySchema.strict(), identity, 'option-invalid');
    const token = `rmd_${randomId(SECRET_LENGTH)}`;
    const [once, expires] = kind === 'link' ? [1, sql`${NOW} + ${HOUR_MS}`] : [0, null];
    const [row] = await this.#database.transaction(LOCK, () =>
      rows<Row>(sql`INSERT INTO store.tokens (id, digest, name, groups, admin, operator, once, created, expires)
                    VALUES (${randomId(8)}, ${digest(token)}, ${name}, ${JSON.stringify(groups)}, ${Number(admin)},
                            ${Number(operator)}, ${once}, ${NOW}, ${expires}) RETURNING *`),
    );
    if (!row) throw new Error('the token was not stored');
    return { token, ...tokenOf(row) };
  }

  /** Whether `serve` should offer a link: it never has, or there is no other way in. */
  async needsLink(): Promise<boolean> {
    const wayIn = sql`SELECT 1 FROM store.tokens WHERE ${LIVE} AND (once = 0 OR id IN (SELECT token FROM store.sessions))`;
    return (await this.#read(sql`SELECT 1 FROM store.tokens WHERE once = 1 AND EXISTS (${wayIn})`)).length === 0;
  }

  async list(): Promise<Token[]> {
    return (await this.#read(ALL_LIVE)).map(tokenOf);
  }

  revoke(which: string): Promise<Token[]> {
    const revocation = this.#database.transaction(LOCK, function* () {
      const [all, secret] = [yield* rows<Row>(ALL_LIVE), digest(which)];
      const exact = all.filter((row) => row.id === which || row.digest === secret);
      const ended = exact.length > 0 ? exact : all.filter(({ name }) => nameKey(name) === nameKey(which));
      for (const { id } of ended) yield sql`UPDATE store.tokens SET revoked = ${NOW} WHERE id = ${id}`;
      return ended.map(tokenOf);
    });
    this.#revocations.add(revocation);
    return revocation.finally(() => this.#revocations.delete(revocation));
  }

  async identify(token: string): Promise<Token | undefined> {
    const [row] = await this.#read(bySecret(token));
    return row && !row.once ? tokenOf(row) : undefined;
  }

  async linkHolder(code: string): Promise<string | undefined> {
    const [row] = await this.#read(bySecret(code));
    return row?.once ? row.name : undefined;
  }

  /**
   * Trades a token, or the code of a link, for a session. A double click sends a form twice and reads only the second
   * reply, by when a link is used up. So with the `nonce` that only that page has, a repeat gives the same session.
   */
  async signIn(token: string, nonce = newNonce()): Promise<Session | undefined> {
    const session = { cookie: digest([token, nonce, 'cookie']), key: digest([token, nonce, 'key']) };
    const justMade = sql`SELECT tokens.* FROM store.sessions JOIN store.tokens ON id = token
                         WHERE sessions.digest = ${digest(session)} AND sessions.expires > ${NOW} + ${SESSION_MS - REPEAT_MS} AND ${LIVE}`;
    // Checked before the transaction too, so that a wrong token never takes the lock.
    if ((await this.#read(bySecret(token))).length === 0)
      return (await this.#read(justMade)).length > 0 ? session : undefined;
    return this.#database.transaction(LOCK, function* () {
      const [row] = yield* rows<Row>(bySecret(token));
      if (!row) return (yield* rows<Row>(justMade)).length > 0 ? session : undefined;
      const expires = sql`${NOW} + ${SESSION_MS}`;
      if (row.once) yield sql`UPDATE store.tokens SET digest = NULL, expires = ${expires} WHERE id = ${row.id}`;
      yield sql`DELETE FROM store.sessions WHERE expires <= ${NOW} OR digest = ${digest(session)}`;
      yield sql`INSERT INTO store.sessions VALUES (${digest(session)}, ${row.id}, ${expires})`;
      return session;
    });
  }

  async identifySession(session: Session): Promise<Token | undefined> {
    const [row] = await this.#read(sql`SELECT tokens.* FROM store.sessions JOIN store.tokens ON id = token
                                       WHERE sessions.digest = ${digest(session)} AND sessions.expires > ${NOW} AND ${LIVE}`);
    return row && tokenOf(row);
  }

  async signOut(session: Session): Promise<void> {
    if (!(await this.identifySession(session))) return;
    await this.#database.transaction(LOCK, () =>
      rows(sql`DELETE FROM store.sessions WHERE digest = ${digest(session)}`),
    );
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  async #read(statement: Statement): Promise<Row[]> {
    if (this.#revocations.size > 0) await Promise.allSettled(this.#revocations);
    return this.#database.query(statement);
  }
}

export function newNonce(): string {
  return randomId(SECRET_LENGTH);
}

/** A short one could be guessed by whoever finds a used link in a proxy's log. */
export function isNonce(text: string | null): text is string {
  return text?.length === SECRET_LENGTH;
}

function bySecret(token: string): Statement {
  return sql`SELECT * FROM store.tokens WHERE digest = ${digest(token)} AND ${LIVE}`;
}

function tokenOf({ id, name, groups, admin, operator, created, expires }: Row): Token {
  const token = {
    id,
    name,
    groups: JSON.parse(groups),
    admin: admin === 1,
    operator: operator === 1,
    createdAt: new Date(created).toISOString(),
  };
  return expires === null ? token : { ...token, expiresAt: new Date(expires).toISOString() };
}
