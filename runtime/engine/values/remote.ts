import type { z } from 'zod';
import type { Via } from '../../../schemas/run/events.js';
import { artifactsIn, hasArtifacts } from '../../../schemas/values/find-artifacts.js';
import { fitOf } from '../../../schemas/values/fit.js';
import { type Json, type JsonObject, same } from '../../../schemas/values/json.js';
import { type Parsed, parseValue, storedForm } from './parse.js';

// Remand reads, hashes and serves the files that a run's values name. A caller over HTTP therefore never names one.

const NO_FILES = 'is a file of the server, which cannot be given over HTTP';

export function isRemote(via: Via | undefined): boolean {
  return via === 'token' || via === 'host';
}

export interface Source {
  readonly via: Via | undefined;
  /** The JSON Schemas of what goes into the author's schema, and of what comes out. */
  readonly given: JsonObject | undefined;
  readonly stored: JsonObject | undefined;
  /** What the run itself offered. Its files may be sent back as they are. */
  readonly prefill?: Json;
}

/** As `parseValue`. It looks for files before parsing, since a transform may open one, and after, since it may make one. */
export async function parseGiven(schema: z.core.$ZodType, raw: unknown, name: string, source: Source): Promise<Parsed> {
  const { via, given, stored, prefill } = source;
  if (!isRemote(via)) return parseValue(schema, raw, name);
  const offered = artifactsIn(prefill, given);
  const isOffered = (file: Json): boolean => offered.some((own) => same(own, file));
  if (hasArtifacts(given)) {
    const sent = storedForm(raw, name);
    if (sent.issues) return sent;
    const file = fitOf(given, sent.value).marked.find(({ value }) => !isOffered(value));
    if (file) return { issues: [{ path: [name, ...file.path].join('.'), message: NO_FILES }] };
  }
  const parsed = await parseValue(schema, raw, name);
  if (parsed.issues || artifactsIn(parsed.value, stored).every(isOffered)) return parsed;
  return { issues: [{ path: name, message: NO_FILES }] };
}
