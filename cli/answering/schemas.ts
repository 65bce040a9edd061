import { z } from 'zod';
import { loadProject } from '../../compiler/load/project.js';
import type { BuildResult } from '../../compiler/result.js';
import { declaredSchemas } from '../../runtime/define-workflow.js';
import { projectRoot } from '../../runtime/roots.js';
import type { Workflow } from '../../runtime/workflow.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Request } from '../../schemas/run/views.js';
import { lookUp } from '../project/build.js';
import { STARTING_FOLDER } from '../project/folders.js';
import { importSchemas, outline } from '../project/workflows.js';

interface AnswerSchemas {
  readonly workflow: Workflow;
  /** Why the author's own schema for the request is not at hand, if it has one. */
  readonly missing?: string;
}

/** What checks an answer. Errors elsewhere in the project, or in the declaration itself, do not hide a schema. */
export async function answerSchemas(
  project: BuildResult | undefined,
  stored: Manifest,
  request: Request,
): Promise<AnswerSchemas> {
  const compiled = project?.ok ? lookUp(project, request.workflow) : undefined;
  if (compiled) return { workflow: await importSchemas(compiled) };
  if (!request.form) return { workflow: outline(stored) };
  const { schema, missing } = await ownSchema(request);
  // The stored JSON Schema has no refinements. It is only good for telling a repeat of an answer that was taken.
  const used = schema ?? z.fromJSONSchema(request.form);
  return { workflow: outline(stored, new Map([[request.label, { form: used, value: used }]])), missing };
}

async function ownSchema({ workflow, label, kind }: Request): Promise<{ schema?: z.core.$ZodType; missing?: string }> {
  let missing = `the project has no workflow "${workflow}"`;
  for (const folder of new Set([STARTING_FOLDER, projectRoot(STARTING_FOLDER)])) {
    const { workflows, faults } = await loadProject(folder, []);
    const [found, twin] = workflows.filter(({ call }) => call.arguments[0] === workflow);
    if (twin) return { missing: `two workflows are named "${workflow}"` };
    if (found) {
      const part = kind === 'suspend' ? 'value' : 'form';
      const schema = declaredSchemas(found.call).nodes.get(label)?.[part];
      return schema ? { schema } : { missing: `the declaration has no ${part} schema for "${label}"` };
    }
    missing = faults[0]?.message ?? missing;
  }
  return { missing };
}
