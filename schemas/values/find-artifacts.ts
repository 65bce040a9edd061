import { ARTIFACT_KEYWORD, type Artifact, looksLikeArtifact } from './artifact.js';
import { fitOf, type Part } from './fit.js';
import type { Json, JsonObject, Path } from './json.js';

/**
 * The files in a value, or in the parts of it at `paths`. Only what stands where the schema has `artifact()` counts: a
 * look-alike beside it may name a file on another machine.
 */
export function artifactsIn(
  value: Json | undefined,
  schema: JsonObject | undefined,
  paths: readonly Path[] = [[]],
): Artifact[] {
  if (!hasArtifacts(schema)) return [];
  const artifacts: Artifact[] = [];
  const pending: Part[] = fitOf(schema, value).marked;
  for (const { path, value: part } of pending) {
    const artifact = asArtifact(part);
    if (artifact) {
      if (paths.some((start) => start.every((key, index) => key === path[index]))) artifacts.push(artifact);
    } else if (typeof part === 'object' && part !== null) {
      // This is the result of a transform, which may have put the file anywhere.
      for (const [key, inner] of Object.entries(part)) pending.push({ path: [...path, key], value: inner });
    }
  }
  return artifacts;
}

export function hasArtifacts(schema: JsonObject | undefined): schema is JsonObject {
  return schema !== undefined && JSON.stringify(schema).includes(ARTIFACT_KEYWORD);
}

function asArtifact(value: Json): Artifact | undefined {
  return looksLikeArtifact(value) ? { path: value.path, sha256: value.sha256, size: value.size } : undefined;
}
