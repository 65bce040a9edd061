import { templateOf } from '../../runtime/presentation/form-fields.js';
import { keysText } from '../../runtime/presentation/places.js';
import { queueText, waitText } from '../../runtime/presentation/waits.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { RunEvent } from '../../schemas/run/events.js';
import type { Run, Wait } from '../../schemas/run/views.js';
import type { JsonObject } from '../../schemas/values/json.js';
import { printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { advice, command } from './command.js';
import { fewOfEach, type Length } from './items.js';

const { cyan } = colours;

/** What a run waits for apart from people, in blocks, each with the command that helps it on. */
export function waitBlocks(run: Run, manifest: Manifest, store: StoreOptions, length: Length): string[][] {
  const { id, waits, queued, status } = run;
  const soonestFirst = waits.toSorted((one, other) => dueOf(one) - dueOf(other));
  const blocks = fewOfEach(soonestFirst, length, command(store, 'show', id, '--json'), (wait) => {
    const sentence = `${cyan('…')} ${printable(waitText(wait))}.`;
    if (wait.until !== undefined) return [[sentence]];
    const key = wait.key === undefined ? [] : ['--key', wait.key];
    const value = templateOf(messageSchemaOf(manifest, wait.label));
    return [advice(sentence, command(store, 'send', [id, wait.label], ...key, '--value', value))];
  });
  const movesByItself = status === 'paused' && (queued !== undefined || waits.some(({ until }) => until));
  return [
    queued ? [`${cyan('…')} It ${printable(queueText(queued))}.`] : [],
    queued?.behind === undefined ? [] : advice('To see where that run stands:', command(store, 'show', queued.behind)),
    ...blocks,
    movesByItself
      ? advice(
          'A worker goes on with this run when the wait is over. Without one, come back with:',
          command(store, 'resume', id),
        )
      : [],
  ];
}

function dueOf({ until, since }: Wait): number {
  return Date.parse(until ?? since);
}

/** What may be sent to a node, if it waits for a message. */
export function messageSchemaOf({ nodes }: Manifest, label: string): JsonObject | undefined {
  const node = nodes.find((each) => each.label === label);
  return node?.kind === 'wait' ? node.message : undefined;
}

/** A mistyped key is taken like an early message, so its sender must hear that nothing has used it. */
export function unusedMessageNote(
  { waits }: Run,
  events: readonly RunEvent[],
  { label, key }: Pick<Wait, 'label' | 'key'>,
): string | undefined {
  const sent = events.find(({ type }) => type === 'message-received');
  if (!sent || events.some((event) => event.type === 'node-passed' && event.message === sent.seq)) return undefined;
  const keys = waits.flatMap((wait) => (wait.label === label && wait.key !== undefined ? [wait.key] : []));
  const why = keys.length > 0 ? `waits for ${keysText(keys)}, not ${keysText([key ?? ''])}` : 'is not waiting now';
  return `the message is kept, but nothing has used it yet: ${label} ${why}`;
}
