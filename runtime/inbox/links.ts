import { z } from 'zod';

/** An address that `fetch` and browsers take as it is. */
export const webAddressSchema = z
  .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://', abort: true })
  .transform((text) => new URL(text))
  .refine(({ username, password }) => username === '' && password === '', 'must not hold a user name or a password');

export const basePathSchema = z.string().regex(/^(\/[\w.~@-]+)*\/?$/, "expected a plain path, such as '/approvals'");

/** The addresses of the pages, under a path or a whole URL. */
export class Links {
  readonly base: string;

  constructor(base: string) {
    this.base = base.replace(/\/+$/, '');
  }

  to(path: string, query: Record<string, string | undefined> = {}): string {
    const pairs = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
    );
    return `${this.base}${path}${pairs.length > 0 ? `?${pairs.join('&')}` : ''}`;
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
