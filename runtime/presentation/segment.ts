// Apart from links.ts, so that a browser bundle of the client needs no zod.

/** A URL drops the segments `.` and `..` however they are encoded, and either may be the id of a run. */
export function segmentOf(id: string): string {
  return encodeURIComponent(/^~*\.\.?$/.test(id) ? `~${id}` : id);
}

/** The reverse of `segmentOf`, for a segment that has been decoded. */
export function idOfSegment(segment: string): string {
  return /^~+\.\.?$/.test(segment) ? segment.slice(1) : segment;
}
