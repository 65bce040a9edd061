import { defineSearchAttributeKey, type SearchAttributeUpdatePair } from '@temporalio/common';
import type { Listing } from './protocol.js';

export const TAGS = defineSearchAttributeKey('RemandTags', 'KEYWORD_LIST');
export const CHANGED_AT = defineSearchAttributeKey('RemandChangedAt', 'DATETIME');
// These are times too, but a namespace on SQL has room for only three `Datetime` attributes, and for ten keywords.
export const STARTED_AT = defineSearchAttributeKey('RemandStartedAt', 'KEYWORD');
export const ASKED_AT = defineSearchAttributeKey('RemandAskedAt', 'KEYWORD');
export const DUE_AT = defineSearchAttributeKey('RemandDueAt', 'KEYWORD');

/** Without a listing, they are all unset. */
export function attributesOf(listing?: Listing): SearchAttributeUpdatePair[] {
  return [
    { key: TAGS, value: listing?.tags ?? null },
    { key: CHANGED_AT, value: listing ? new Date(listing.changedAt) : null },
    { key: STARTED_AT, value: listing?.startedAt ?? null },
    { key: ASKED_AT, value: listing?.askedAt ?? null },
    { key: DUE_AT, value: listing?.dueAt ?? null },
  ];
}
