import { z } from 'zod';

/** An address that `fetch` and browsers take as it is. */
export const webAddressSchema = z
  .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://', abort: true })
  .transform((text) => new URL(text))
  .refine(({ username, password }) => username === '' && password === '', 'must not hold a user name or a password');

export const basePathSchema = z.string().regex(/^(\/[\w.~@-]+)*\/?$/, "expected a plain path, such as '/approvals'");

export const PAGE_PARAMETER = 'page';

/** The addresses of the pages: under a path or a whole URL, or else named in the query of the current address. */
export class Links {
  readonly base: string;
  readonly #form: 'path' | 'query';

  constructor(base: string, form: 'path' | 'query' = 'path') {
    this.base = base.replace(/\/+$/, '');
    this.#form = form;
  }

  /** `address` may end in a query of its own. */
  to(address: string, query: Record<string, string | undefined> = {}): string {
    const [path = '', ...own] = address.split('?');
    const pairs = Object.entries(query).flatMap(([name, value]) =>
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

/** A URL drops the segments `.` and `..` however they are encoded, and either may be the id of a run. */
function segmentOf(id: string): string {
  return encodeURIComponent(/^~*\.\.?$/.test(id) ? `~${id}` : id);
}

/** The id that a decoded segment stands for. */
export function idOf(segment: string): string {
  return /^~+\.\.?$/.test(segment) ? segment.slice(1) : segment;
}
