import type { Links } from '../presentation/links.js';
import type { Mount } from './mount.js';
import type { ViewerEngine } from './viewer-engine.js';

/** What a page needs besides its own data. */
export interface Site {
  links: Links;
  /** Whether the inbox signs people in and out itself. */
  hasSessions: boolean;
  /** Tells the host of an error that the person is not shown. */
  report: (error: unknown) => void;
}

/** What routes find on their context. There is a `engine` once someone has been authenticated. */
export interface Environment {
  Bindings: Mount;
  Variables: { site: Site; engine: ViewerEngine };
}
