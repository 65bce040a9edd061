import { basePathSchema, Links, PAGE_PARAMETER } from '../presentation/links.js';

const DEEPEST_MOUNT = 10;

/** Where a request has arrived. */
export interface Mount {
  /** The path of the mount, as far as it is known. */
  base: string;
  /** The address that was asked for, as if the inbox stood at the root. */
  url: URL;
  links: Links;
}

/** Some routers take the path of a mount off a request, and some leave it on. */
export function locate(request: Request, basePath: string | undefined, isRoute: (path: string) => boolean): Mount {
  const url = new URL(request.url);
  const { pathname } = url;
  const base = (basePath ?? baseIn(pathname, request.headers, isRoute)).replace(/\/$/, '');
  if (`${pathname}/`.startsWith(`${base}/`)) url.pathname = pathname.slice(base.length);
  if (basePath !== undefined || base !== '') return { base, url, links: new Links(base) };

  // A router may have taken a path off, so links must hold wherever the browser believes that it is.
  if (pathname !== '/') {
    const depth = pathname.split('/').length - 2;
    return { base, url, links: new Links('../'.repeat(depth) || '.') };
  }
  // Both `/approvals` and `/approvals/` arrive as `/`, and only a bare query leads from either to the same place.
  const page = url.searchParams.get(PAGE_PARAMETER) ?? '/';
  url.searchParams.delete(PAGE_PARAMETER);
  url.pathname = page;
  if (url.pathname.startsWith('/api/')) url.pathname = '/';
  return { base, url, links: new Links('', 'query') };
}

/** What stands before a route of the inbox. A path that ends in none is the mount itself. */
function baseIn(pathname: string, headers: Headers, isRoute: (path: string) => boolean): string {
  const starts = [...pathname.matchAll(/\//g)].slice(0, DEEPEST_MOUNT + 1).map(({ index }) => index);
  // A program that misspells a call must get a 404, not the first page.
  const isCall = (rest: string): boolean => rest.startsWith('/api/') && !headers.get('accept')?.includes('text/html');
  const start =
    starts.find((index) => isRoute(pathname.slice(index))) ?? starts.findLast((index) => isCall(pathname.slice(index)));
  return basePathSchema.safeParse(pathname.slice(0, start)).data ?? '';
}
