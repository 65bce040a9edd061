import type { Candidate, Source } from '../polling/dispatcher.js';
import type { Catalogue, RunRow } from './catalogue.js';

const PAGE = 100;

/** What the dispatcher polls. A run `isFree` if nobody alive is driving it. */
export function dispatchSource(catalogue: Catalogue, now: () => number, isFree: (row: RunRow) => boolean): Source {
  const freeOf = (fingerprint: string, limit: number): RunRow[] => {
    const found: RunRow[] = [];
    for (let after: number | undefined = 0; after !== undefined && found.length < limit; ) {
      const rows = catalogue.active(fingerprint, after, PAGE);
      found.push(...rows.filter(isFree));
      after = rows[PAGE - 1]?.key;
    }
    return found;
  };
  return {
    now,
    due: (by) => catalogue.due(by).map(candidateOf),
    free: (fingerprints, limit) =>
      fingerprints
        .flatMap((fingerprint) => freeOf(fingerprint, limit))
        .sort((left, right) => left.key - right.key)
        .map(candidateOf),
  };
}

function candidateOf({ key, id, due, changed, seq }: RunRow): Candidate {
  return { key, id, due, version: `${changed} ${seq}` };
}
