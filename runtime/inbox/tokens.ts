import { nameKey } from '../../schemas/manifest/people.js';
import { digest } from '../../schemas/values/digest.js';
import { randomId } from '../engine/ids.js';
import { parseArgument } from '../engine/values/parse.js';
import type { Database } from '../stores/sqlite/database.js';
import { openInboxDatabase } from '../stores/sqlite/inbox-database.js';
import { type Identity, identitySchema, type Viewer } from './identity.js';

const HOUR_MS = 60 * 60 * 1000;
export const SESSION_MS = 14 * 24 * HOUR_MS;

/** 200 random bits: too many to guess, so a fast hash is enough. */
const SECRET_LENGTH = 40;
const LIVE = 'revoked IS NULL AND (tokens.expires IS NULL OR tokens.expires > ?)';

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
  name: string;
  groups: string;
  admin: number;
  /** 1 for a sign-in link, whose digest is removed when it is used. */
  once: number;
  created: number;
  expires: number | null;
}

/** The tokens in a file that `remand token` and any number of servers may share. It is made if it is missing. */
export async function openTokens(file: string): Promise<Tokens> {
  return new Tokens(await openInboxDatabase(file));
}

/** Every check reads the file, so a token that another process revokes stops working at once. */
export class Tokens {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** `token` is the secret, and cannot be had again. */
  create(identity: Identity): Token & { token: string } {
    return this.#insert(identity, null);
  }

  /** The code for `/sign-in?code=`. It signs one browser in, within an hour. */
  createLink(identity: Identity): string {
    return this.#insert(identity, Date.now() + HOUR_MS).token;
  }

  /** Whether `serve` should offer a link: it never has, or there is no other way in. */
  needsLink(): boolean {
    const wayIn = `SELECT 1 FROM tokens WHERE ${LIVE} AND (NOT once OR id IN (SELECT token FROM sessions))`;
    return !this.#database.get('SELECT 1 FROM tokens WHERE once') || !this.#database.get(wayIn, Date.now());
  }

  /** Those that still work, oldest first. */
  list(): Token[] {
    return this.#database.all<Row>(`SELECT * FROM tokens WHERE ${LIVE} ORDER BY rowid`, Date.now()).map(tokenOf);
  }

  /** Ends a token, given by its id or itself, or else all of a person's, with their sessions. Returns what it ended. */
  revoke(which: string): Token[] {
    return this.#database.transaction(() => {
      const all = this.list();
      const id = this.#find(which)?.id ?? which;
      const exact = all.filter((token) => token.id === id);
      const ended = exact.length > 0 ? exact : all.filter(({ name }) => nameKey(name) === nameKey(which));
      for (const token of ended) this.#database.run('UPDATE tokens SET revoked = ? WHERE id = ?', Date.now(), token.id);
      return ended;
    });
  }

  identify(token: string): Token | undefined {
    const row = this.#find(token);
    return row && !row.once ? tokenOf(row) : undefined;
  }

  linkHolder(code: string): string | undefined {
    const row = this.#find(code);
    return row?.once ? row.name : undefined;
  }

  /** Trades a token, or the code of a link, for a session. */
  signIn(token: string): Session | undefined {
    // Checked before the transaction too, so that a wrong token never takes the file's write lock.
    if (!this.#find(token)) return undefined;
    const database = this.#database;
    return database.transaction(() => {
      const row = this.#find(token);
      if (!row) return undefined;
      const session = { cookie: randomId(SECRET_LENGTH), key: randomId(SECRET_LENGTH) };
      const expires = Date.now() + SESSION_MS;
      if (row.once) database.run('UPDATE tokens SET digest = NULL, expires = ? WHERE id = ?', expires, row.id);
      database.run('DELETE FROM sessions WHERE expires <= ?', Date.now());
      database.run('INSERT INTO sessions VALUES (?, ?, ?)', digest(session), row.id, expires);
      return session;
    });
  }

  identifySession(session: Session): Token | undefined {
    const sql = `SELECT tokens.* FROM sessions JOIN tokens ON id = token
                 WHERE sessions.digest = ? AND sessions.expires > ? AND ${LIVE}`;
    const row = this.#database.get<Row>(sql, digest(session), Date.now(), Date.now());
    return row && tokenOf(row);
  }

  signOut(session: Session): void {
    this.#database.run('DELETE FROM sessions WHERE digest = ?', digest(session));
  }

  close(): void {
    this.#database.close();
  }

  #find(token: string): Row | undefined {
    return this.#database.get(`SELECT * FROM tokens WHERE digest = ? AND ${LIVE}`, digest(token), Date.now());
  }

  #insert(identity: Identity, expires: number | null): Token & { token: string } {
    const { name, groups, admin } = parseArgument(identitySchema.strict(), identity, 'option-invalid');
    const [id, token, created] = [randomId(8), `rmd_${randomId(SECRET_LENGTH)}`, Date.now()];
    const row = {
      id,
      name,
      groups: JSON.stringify(groups),
      admin: Number(admin),
      once: expires ? 1 : 0,
      created,
      expires,
    };
    const sql = 'INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)';
    this.#database.run(sql, id, digest(token), name, row.groups, row.admin, row.once, created, expires);
    return { token, ...tokenOf(row) };
  }
}

function tokenOf({ id, name, groups, admin, created, expires }: Row): Token {
  const token = {
    id,
    name,
    groups: JSON.parse(groups),
    admin: admin === 1,
    createdAt: new Date(created).toISOString(),
  };
  return expires === null ? token : { ...token, expiresAt: new Date(expires).toISOString() };
}
