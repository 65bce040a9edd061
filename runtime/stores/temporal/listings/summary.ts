import type { RunStatus } from '../../../../schemas/run/views.js';
import type { RequestIndex, RunIndex } from '../../../engine/store.js';
import type { Listing } from '../protocol.js';

/** The workflow's memo: what a listing knows of a run without its log, and what Temporal's UI shows of it. */
export interface Summary {
  readonly id: string;
  readonly workflow: string;
  readonly fingerprint: string;
  readonly status: RunStatus;
  /** Its first open requests, in words. */
  readonly waitsFor?: readonly string[];
  readonly startedAt: string;
  /** Empty if nobody was named. Format 1 does not say. */
  readonly starter?: string;
  readonly changedAt: string;
  readonly seq: number;
  /** When its oldest and its newest open request opened. */
  readonly firstAskedAt?: string;
  readonly lastAskedAt?: string;
  /** When its next timer is due. */
  readonly due?: number;
  /** The queue in which it waits. */
  readonly queue?: string;
}

/**
 * Tags only narrow a search. They are plain words, which every kind of server reads alike, and they are spelt as in
 * format 1, so that one query finds runs of both formats.
 */
export const tag = {
  status: (status: RunStatus): string => status,
  workflow: (name: string): string => `w${shortHash(name)}`,
  person: (key: string): string => `p${shortHash(key)}`,
  starter: (key: string): string => `s${shortHash(key)}`,
  request: (id: string): string => `r${id.slice(0, 4)}`,
  asking: 'asking',
  anyone: 'anyone',
  queued: 'queued',
  /** It has more requests than tags for them. */
  crowded: 'crowded',
};

/** A search attribute holds 2 kB. */
const MOST_PEOPLE = 60;
const MOST_REQUESTS = 100;
const MOST_SHOWN = 5;

export function summarise(
  run: Pick<Summary, 'id' | 'seq'> & { now: number },
  index: RunIndex,
  requests: readonly RequestIndex[],
): { summary: Summary; listing: Listing } {
  const { workflow, fingerprint, status, startedAt, due, starter = '' } = index;
  const open = requests.filter(({ isOpen }) => isOpen);
  const asked = open.map(({ openedAt }) => openedAt).sort();
  const [firstAskedAt, lastAskedAt] = [asked[0], asked.at(-1)];
  // A page of requests leaves out the runs that have not changed since its cursor opened.
  const changedAt = new Date(Math.max(run.now, Date.parse(lastAskedAt ?? startedAt))).toISOString();
  const people = new Set(open.flatMap(({ audience }) => audience?.map(tag.person) ?? [tag.anyone]));
  const prefixes = new Set(requests.map(({ id }) => tag.request(id)));
  const queue = index.queue?.isWaiting && !index.isOver ? index.queue.key : undefined;
  const tags = [
    tag.status(status),
    tag.workflow(workflow),
    ...(starter ? [tag.starter(starter)] : []),
    ...(open.length > 0 ? [tag.asking] : []),
    ...(queue ? [tag.queued] : []),
    ...(people.size > MOST_PEOPLE ? [tag.anyone] : people),
    ...(prefixes.size > MOST_REQUESTS ? [tag.crowded] : prefixes),
  ];
  const waitsFor = open.slice(0, MOST_SHOWN).map(({ kind, label, id }) => `${kind} "${label}", request ${id}`);
  const times = { startedAt, changedAt, firstAskedAt, lastAskedAt, due };
  const dueAt = due === undefined ? undefined : new Date(due).toISOString();
  return {
    summary: { id: run.id, workflow, status, waitsFor, fingerprint, seq: run.seq, queue, starter, ...times },
    listing: { tags, changedAt, startedAt, askedAt: firstAskedAt, dueAt },
  };
}

/** Two names that share a tag cost one needless read. */
function shortHash(text: string): string {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 131) + text.charCodeAt(index)) >>> 0;
  return hash.toString(36);
}
