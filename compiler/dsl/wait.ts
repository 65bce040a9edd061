import type { Duration } from '../../schemas/declaration/duration.js';
import type { EntryOf, Spelt } from '../../schemas/declaration/schema-types.js';
import type { Node, NodeOptions, Schema, Skippable } from './nodes.js';
import { record } from './record.js';

interface Timed {
  /** It passes this long after it became ready. */
  for: Duration;
}

interface Dated {
  /** A path, such as `'input.startAt'`, to an ISO time with its zone, or to a date, which is midnight UTC. */
  until: string;
}

interface Sent<Message = Schema> {
  /** It passes when `send` has brought one of these, which is its output. */
  message: Message;
  /**
   * A path, such as `'charge.intent'`. Only a message whose key is the value there passes it. It ties a message to one
   * item or round, so it is required in an `each` or a tool, and wherever a kickback can void the wait.
   */
  key?: string | undefined;
  /** Who may send to it over HTTP, besides operators. Default: nobody else. */
  senders?: readonly string[] | 'anyone' | undefined;
  /** It fails as `timed-out` if no message has come by then. `retry` waits again, and uses one that came late. */
  timeout?: Duration | undefined;
}

type Only<Options> = Options & { [Other in Exclude<keyof (Timed & Dated & Sent), keyof Options>]?: undefined };

export type WaitOptions<Named extends string = string, Message extends Schema = Schema> = NodeOptions<Named> &
  Skippable &
  (Only<Timed> | Only<Dated> | Only<Sent<Message>>);

/** A node that waits for a time or a message, with no handler and no process. After a kickback it starts afresh. */
export function wait<Label extends string, Named extends string = never, Message extends Schema = Schema>(
  label: Label,
  options: WaitOptions<Named, Message>,
): NoInfer<Node<Label, Spelt<Named>, EntryOf<Label, 'message', Message>>> {
  return record('wait', wait, [label, options]);
}
