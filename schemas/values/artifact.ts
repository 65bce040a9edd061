import { isJsonObject, type Json } from './json.js';

/** A file, named by its absolute path and known by its bytes. */
export type Artifact = { path: string; sha256: string; size: number };

/** Marks the JSON Schema of `artifact()`, and of the result of a transform that was given one. */
export const ARTIFACT_KEYWORD = 'x-remand-artifact';

/** Only a schema can say whether a value with these fields is a file of the run. */
export function looksLikeArtifact(value: Json): value is Artifact {
  if (!isJsonObject(value)) return false;
  return typeof value.path === 'string' && typeof value.sha256 === 'string' && typeof value.size === 'number';
}
