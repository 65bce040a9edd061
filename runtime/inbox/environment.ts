import type { Context } from 'hono';
import type { Links } from '../presentation/links.js';
import { idOfSegment } from '../presentation/segment.js';
import { type HttpError, httpErrorOf } from './http-error.js';
import type { Viewer } from './identity.js';
import type { Mount } from './mount.js';
import type { KeyHandling } from './pages/session-script.js';
import type { ViewerEngine } from './viewer-engine.js';

/** What a page needs besides its own data. */
export interface Site {
  links: Links;
  /** Set if the inbox signs people in and out itself. */
  session?: KeyHandling;
  /** There is a workflow that this person may start. */
  mayStart?: boolean;
  /** Tells the host of an error that the person is not shown. */
  report: (error: unknown) => void;
}

/** What routes find on their context. There is an `engine` once someone has been authenticated. */
export interface Environment {
  Bindings: Mount;
  Variables: {
    site: Site;
    engine: ViewerEngine;
    /** For a response that lasts: who the caller is by now, if anyone. */
    identifyAgain: () => Promise<Viewer | undefined>;
    /** Fires when the server shuts down. */
    stopping: AbortSignal | undefined;
  };
}

/** The id of the run or the request that the path names. */
export function pathId(context: Context<Environment>): string {
  return idOfSegment(context.req.param('id') ?? '');
}

/** What a person may be shown of an error. If it is the server's fault, the host is told all of it. */
export function shownError({ var: { site } }: Context<Environment>, thrown: unknown): HttpError {
  const error = httpErrorOf(thrown);
  if (error.status >= 500) site.report(thrown);
  return error;
}
