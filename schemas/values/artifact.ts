import { child, isJsonObject, type Json } from './json.js';

/** A file, named by its absolute path and known by its bytes. */
export type Artifact = { path: string; sha256: string; size: number };

/** The keyword that marks the JSON Schema of `artifact()`. */
export const ARTIFACT_KEYWORD = 'x-remand-artifact';

/** The files in a value. Only a schema that uses `artifact()` has any: a look-alike may name a file elsewhere. */
export function artifactsIn(value: Json | undefined, schema: Json | undefined): Artifact[] {
  const found = objectsIn(value).flatMap(({ path, sha256, size }) =>
    typeof path === 'string' && typeof sha256 === 'string' && typeof size === 'number' ? [{ path, sha256, size }] : [],
  );
  return found.length > 0 && objectsIn(schema).some((part) => child(part, ARTIFACT_KEYWORD) === true) ? found : [];
}

function objectsIn(root: Json | undefined): Record<string, Json>[] {
  const parts = [root];
  for (const part of parts) {
    if (typeof part === 'object' && part !== null) for (const inner of Object.values(part)) parts.push(inner);
  }
  return parts.filter(isJsonObject);
}
