import { z } from 'zod';
import { segmentOf } from './segment.js';

/** An address that `fetch` and browsers take as it is. */
export const webAddressSchema = z
  .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://', abort: true })
  .transform((text) => new URL(text))
  .refine(({ username, password }) => username === '' && password === '', 'must not hold a user name or a password');

export const basePathSchema = z.string().regex(/^(\/[\w.~@-]+)*\/?$/, "expected a plain path, such as '/approvals'");

export const PAGE_PARAMETER = 'page';

type Query = Record<string, string | undefined>;

/**
 * Builds the addresses of the inbox's pages. In the `path` form they start with `base`, a path or a whole URL. The
 * `query` form, such as `?page=/runs`, is for a mount whose path is not known.
 */
export class Links {
  readonly base: string;
  readonly #form: 'path' | 'query';
  readonly #carried: Query;

  constructor(base: string, form: 'path' | 'query' = 'path', carried: Query = {}) {
    this.base = base.replace(/\/+$/, '');
    this.#form = form;
    this.#carried = carried;
  }

  /** The same addresses, each with these parameters as well. */
  carrying(query: Query): Links {
    return new Links(this.base, this.#form, query);
  }

  /** `address` may end in a query of its own. */
  to(address: string, query: Query = {}): string {
    const [path = '', ...own] = address.split('?');
    const pairs = Object.entries({ ...query, ...this.#carried }).flatMap(([name, value]) =>
      value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
    );
    const parts = [...own, ...pairs];
    if (this.#form === 'path') return `${this.base}${path}${parts.length > 0 ? `?${parts.join('&')}` : ''}`;
    return `?${[`${PAGE_PARAMETER}=${encodeURIComponent(path).replaceAll('%2F', '/')}`, ...parts].join('&')}`;
  }

  request(id: string, rest = ''): string {
    return this.to(`/requests/${segmentOf(id)}${rest}`);
  }

  run(id: string, rest = ''): string {
    return this.to(`/runs/${segmentOf(id)}${rest}`);
  }
}
