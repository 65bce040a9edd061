import type { Links } from '../presentation/links.js';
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
