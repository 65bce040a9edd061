/** A file, named by its absolute path and known by its bytes. */
export type Artifact = { path: string; sha256: string; size: number };

/** Marks the JSON Schema of `artifact()`, and of the result of a transform that was given one. */
export const ARTIFACT_KEYWORD = 'x-remand-artifact';
