import { defineSearchAttributeKey, type SearchAttributePair } from '@temporalio/common';
import { nameKey } from '../../../schemas/manifest/people.js';
import type { RunStatus } from '../../../schemas/run/views.js';
import { audienceOf, nextTimer, type RunState, statusOf } from '../../machine/index.js';

export const TAGS = defineSearchAttributeKey('RemandTags', 'KEYWORD_LIST');
export const CHANGED_AT = defineSearchAttributeKey('RemandChangedAt', 'DATETIME');

/** What a listing tells of a run without its log. It is the workflow's memo. */
export interface Summary {
  readonly id: string;
  readonly workflow: string;
  readonly fingerprint: string;
  readonly status: RunStatus;
  readonly startedAt: string;
  readonly changedAt: string;
  readonly seq: number;
  /** When its oldest and its newest open request opened. */
  readonly firstAskedAt?: string;
  readonly lastAskedAt?: string;
  /** When its next timer is due. */
  readonly due?: number;
}

/** Tags only narrow a search, and the log has the last word. They are plain words, which every store reads alike. */
export const tag = {
  status: (status: RunStatus): string => status,
  workflow: (name: string): string => `w${shortHash(name)}`,
  person: (name: string): string => `p${shortHash(nameKey(name))}`,
  request: (id: string): string => `r${id.slice(0, 4)}`,
  asking: 'asking',
  anyone: 'anyone',
  /** It has more open requests than tags for them. */
  crowded: 'crowded',
  timed: 'timed',
};

/** A search attribute holds 2 kB. */
const MOST_PEOPLE = 60;
const MOST_REQUESTS = 100;

export function summaryOf(state: RunState): Summary {
  const asked = [...state.open].map(({ opened }) => opened.at).sort();
  return {
    id: state.started.runId,
    workflow: state.started.workflow,
    fingerprint: state.plan.manifest.fingerprint,
    status: statusOf(state),
    startedAt: state.started.at,
    changedAt: state.updatedAt,
    seq: state.seq,
    firstAskedAt: asked[0],
    lastAskedAt: asked.at(-1),
    due: nextTimer(state),
  };
}

export function attributesOf(state: RunState): SearchAttributePair[] {
  return [
    { key: TAGS, value: tagsOf(state) },
    { key: CHANGED_AT, value: new Date(state.updatedAt) },
  ];
}

function tagsOf(state: RunState): string[] {
  const open = [...state.open];
  const people = new Set(open.flatMap((request) => audienceOf(request)?.map(tag.person) ?? [tag.anyone]));
  const requests = [...state.requests.keys(), ...open.map(({ opened }) => opened.requestId)].reverse();
  return [
    tag.status(statusOf(state)),
    tag.workflow(state.started.workflow),
    ...(open.length > 0 ? [tag.asking] : []),
    ...(open.length > MOST_REQUESTS ? [tag.crowded] : []),
    ...(nextTimer(state) === undefined ? [] : [tag.timed]),
    ...(people.size > MOST_PEOPLE ? [tag.anyone] : people),
    ...[...new Set(requests.map(tag.request))].slice(0, MOST_REQUESTS),
  ];
}

/** The workflow's sandbox has no `crypto`, and two names that share a tag cost one needless read. */
function shortHash(text: string): string {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 131) + text.charCodeAt(index)) >>> 0;
  return hash.toString(36);
}
