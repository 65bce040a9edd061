import type { Duration } from '../../schemas/declaration/duration.js';
import type { EntryOf, Spelt } from '../../schemas/declaration/schema-types.js';
import type { Node, NodeOptions, Schema, Skippable } from './nodes.js';
import { record } from './record.js';

interface Timed {
  /** It passes this long after it became ready. */
  for: Duration;
}

interface Dated {
  /** A path, such as `'input.startAt'`. It passes at the ISO time that is there. */
  until: string;
}

interface Sent<Message = Schema> {
  /** It passes when `send` has brought one of these, which is its output. */
  message: Message;
  /** A path, such as `'charge.intent'`. Only a message whose key is the value there passes it. */
  key?: string;
  /** Who may send to it over HTTP, besides operators. Default: nobody else. */
  senders?: readonly string[] | 'anyone';
  /** It fails if no message has come by then. */
  timeout?: Duration;
}

type Only<Options> = Options & { [Other in Exclude<keyof (Timed & Dated & Sent), keyof Options>]?: never };

export type WaitOptions<Named extends string = string, Message extends Schema = Schema> = NodeOptions<Named> &
  Skippable &
  (Only<Timed> | Only<Dated> | Only<Sent<Message>>);

/** A node that waits for a time or a message, with no handler and no process. */
export function wait<Label extends string, Named extends string = never, Message extends Schema = Schema>(
  label: Label,
  options: WaitOptions<Named, Message>,
): NoInfer<Node<Label, Spelt<Named>, EntryOf<Label, 'message', Message>>> {
  return record('wait', wait, [label, options]);
}
