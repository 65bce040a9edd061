import type { Desk } from './desk.js';
import type { Links } from './links.js';
import type { Place } from './mount.js';

/** What a page needs besides its own data. */
export interface Site {
  links: Links;
  /** Whether the inbox signs people in and out itself. */
  hasSessions: boolean;
  /** Tells the host of an error that the person is not shown. */
  report: (error: unknown) => void;
}

/** What routes find on their context. There is a `desk` once someone has been authenticated. */
export interface Environment {
  Bindings: Place;
  Variables: { site: Site; desk: Desk };
}
