import type { BuildResult } from '../../compiler/build/result.js';
import { loadProject } from '../../compiler/load/project.js';
import { declaredSchemas } from '../../runtime/define-workflow.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import { withoutExit } from '../process/loading.js';
import { lookUp } from './build.js';
import type { AuthorSchemas, NeededSchema } from './code.js';
import { enterProject } from './folders.js';
import { importSchemas } from './workflows.js';

/** What an engine needs to record a decision. A project that does not compile still gives the schemas that load. */
export async function authorSchemas(
  project: BuildResult | undefined,
  stored: Manifest,
  needed: NeededSchema | undefined,
): Promise<AuthorSchemas> {
  const { name } = stored;
  const compiled = project?.ok ? lookUp(project, name) : undefined;
  if (compiled) return { workflows: [await importSchemas(compiled)] };
  if (!needed) return { workflows: [] };

  const { workflows, faults } = await withoutExit(() => loadProject(enterProject(), []));
  const [found, twin] = workflows.filter(({ call }) => call.arguments[0] === name);
  const none = (missing: string): AuthorSchemas => ({ workflows: [], missing });
  if (twin) return none(`two workflows are named "${name}"`);
  if (!found) return none(faults[0]?.message ?? project?.notFound ?? `the project has no workflow "${name}"`);
  const schemas = declaredSchemas(found.call);
  const { label, part } = needed;
  if (!schemas.nodes.get(label)?.[part]) return none(`the declaration has no ${part} schema for "${label}"`);
  // The stored manifest keeps the run from being pinned to a declaration that does not compile.
  return { workflows: [{ name, manifest: stored, schemas }] };
}
