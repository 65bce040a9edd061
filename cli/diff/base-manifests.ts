import { filesOf } from '../../compiler/load/discover.js';
import { upgradeManifest } from '../../runtime/engine/log/upgrade.js';
import { listed } from '../../runtime/presentation/terms.js';
import { fingerprintOf } from '../../schemas/manifest/fingerprint.js';
import { MANIFEST_FORMAT, type Manifest, manifestSchema } from '../../schemas/manifest/manifest.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { child, type Json } from '../../schemas/values/json.js';
import { format1Fingerprint } from './format-1-fingerprint.js';
import { baseError, type Commit, readFiles } from './git.js';

export interface BaseWorkflow {
  /** From the top of the repository. */
  readonly declaration: string;
  readonly manifest: Manifest;
}

const REMEDY = 'run "remand compile" on that branch and commit the manifests, which .gitignore must not list';

/** The workflows of these declarations at the base. Any doubt about one of their manifests is an error. */
export function requireManifests(base: Commit, declarations: readonly string[]): BaseWorkflow[] {
  const missing = declarations.filter((declaration) => !base.files.has(filesOf(declaration).manifest));
  if (missing.length > 0) {
    const which = listed(missing.length > 4 ? [...missing.slice(0, 3), `${missing.length - 3} more`] : missing);
    throw baseError('base-invalid', `${base.ref} has no manifest for ${which}, so nothing can be compared: ${REMEDY}`);
  }
  const workflows = readManifests(base, declarations).map(({ declaration, manifest }) => {
    if (typeof manifest !== 'string') return { declaration, manifest };
    throw baseError('base-invalid', `${filesOf(declaration).manifest} at ${base.ref} ${manifest}`);
  });
  for (const [first, second] of groupBy(workflows, ({ manifest }) => manifest.name)) {
    if (!second) continue;
    const both = listed([first, second].map(({ declaration }) => filesOf(declaration).manifest));
    throw baseError('base-invalid', `${both} at ${base.ref} are both of "${first.manifest.name}": ${REMEDY}`);
  }
  return workflows;
}

/** The workflows of those declarations whose manifests are sound. For other projects, whose faults are not ours. */
export function soundManifests(base: Commit, declarations: readonly string[]): BaseWorkflow[] {
  return readManifests(base, declarations).flatMap(({ declaration, manifest }) =>
    typeof manifest === 'string' ? [] : { declaration, manifest },
  );
}

function readManifests(
  base: Commit,
  declarations: readonly string[],
): { declaration: string; manifest: Manifest | string }[] {
  const paths = declarations.map((declaration) => filesOf(declaration).manifest);
  const texts = readFiles(base, paths);
  return declarations.map((declaration) => ({
    declaration,
    manifest: parseManifest(texts.get(filesOf(declaration).manifest) ?? ''),
  }));
}

/** The manifest in today's format, or the end of a sentence that says what is wrong with it. */
function parseManifest(text: string): Manifest | string {
  let stored: Json;
  try {
    stored = JSON.parse(text);
  } catch {
    return `is not JSON: ${REMEDY}`;
  }
  const format = child(stored, 'formatVersion');
  if (typeof format !== 'number') return `is not a manifest of Remand: ${REMEDY}`;
  if (format > MANIFEST_FORMAT) return `has format ${format}, so a newer release wrote it: upgrade Remand`;
  const { data, error } = manifestSchema.safeParse(upgradeManifest(Object(stored)));
  if (!data) {
    const [issue] = error.issues;
    return `cannot be read (${issue?.path.join('.') || 'top level'}: ${issue?.message}): upgrade Remand if a newer release wrote it, or else ${REMEDY}`;
  }
  const isAsCompiled = child(stored, 'fingerprint') === (format === 1 ? format1Fingerprint(data) : fingerprintOf(data));
  return isAsCompiled ? data : `was edited after it was compiled, since it does not fit its fingerprint: ${REMEDY}`;
}
