import { differencesOf } from '../manifest/field.js';
import { fieldsOfNode } from '../manifest/fields.js';
import type { WaitNode } from '../manifest/manifest.js';
import type { Versions } from '../solver/versions.js';
import { type Loss, lossOf } from './loss.js';

/** A wait that can pass sooner, or on another message. One that has gone or is skipped is judged as a gate is. */
export function lossesOfWaits({ pairs }: Versions): Loss[] {
  return pairs.flatMap(({ before: old, after: node }) =>
    old.kind === 'wait' && node.kind === 'wait' ? lossesOfWait(old, node) : [],
  );
}

function lossesOfWait(old: WaitNode, node: WaitNode): Loss[] {
  const { label } = node;
  const [was, is] = [awaitedBy(old), awaitedBy(node)];
  if (was.option !== is.option) {
    const weaker = `${label} now waits for ${is.words}, and no longer for ${was.words}`;
    return [{ origin: { node: label, option: [is.option] }, weaker }];
  }
  const isWeaker: Record<string, boolean> = {
    for: (node.forMs ?? 0) < (old.forMs ?? 0),
    // Which of two times is the earlier cannot be told, and nor can who knows a key.
    until: true,
    key: old.key !== undefined,
  };
  return differencesOf(old, node, fieldsOfNode(node))
    .filter(({ option: [option = ''] }) => isWeaker[option])
    .map((difference) => lossOf(label, { node: label }, difference));
}

function awaitedBy({ forMs, until }: WaitNode): { option: string; words: string } {
  if (forMs !== undefined) return { option: 'for', words: 'a length of time' };
  return until === undefined ? { option: 'message', words: 'a message' } : { option: 'until', words: until };
}
