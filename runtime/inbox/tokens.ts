import { type InboxLocation, openInboxDatabase } from '../stores/inbox/open.js';
import type { Identity } from './identity.js';
import { type Token, TokenStore } from './token-store.js';

/** The tokens that `remand token` and any number of servers may share. Their file or tables are made if missing. */
export async function openTokens(db: InboxLocation): Promise<Tokens> {
  return new Tokens(new TokenStore(await openInboxDatabase(db)));
}

/**
 * What a program may do with tokens. No method says whether one is valid: its promise would be truthy, so a forgotten
 * `await` would let anyone in. Only `createInbox` checks them.
 */
export class Tokens {
  readonly #store: TokenStore;

  constructor(store: TokenStore) {
    this.#store = store;
  }

  /** Static, since the package exports this class only as a type. */
  static storeOf(tokens: Tokens): TokenStore {
    return tokens.#store;
  }

  /** `token` is the secret, and cannot be had again. */
  create(identity: Identity): Promise<Token & { token: string }> {
    return this.#store.create(identity, 'token');
  }

  /** The code for `/sign-in?code=`. It signs one browser in, within an hour. */
  async createLink(identity: Identity): Promise<string> {
    return (await this.#store.create(identity, 'link')).token;
  }

  /** Those that still work, oldest first. */
  list(): Promise<Token[]> {
    return this.#store.list();
  }

  /** Ends a token, given by its id or itself, or else all of a person's, with their sessions. Returns what it ended. */
  revoke(which: string): Promise<Token[]> {
    return this.#store.revoke(which);
  }

  /** Lets the calls that have been made finish first. A pool that was passed in stays open. */
  close(): Promise<void> {
    return this.#store.close();
  }
}
