import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import type { CompiledWorkflow } from '../../compiler/build/result.js';
import { shownPath } from '../../compiler/diagnostics/diagnostic.js';
import { importModule } from '../../compiler/load/import-module.js';
import { causeOf, loadExport } from '../../compiler/load/load-export.js';
import { Tsconfigs } from '../../compiler/load/tsconfigs.js';
import { declaredSchemas } from '../../runtime/define-workflow.js';
import { RemandError } from '../../runtime/errors.js';
import type { Workflow } from '../../runtime/workflow.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import { hasHandler } from '../../schemas/manifest/nodes.js';
import { CommandError } from '../process/exit.js';
import { withoutExit } from '../process/loading.js';
import { printAside } from '../process/output.js';
import { reportEarlyExit } from '../process/report-error.js';

/** A workflow that can drive its runs. One of approvals alone needs no handlers file. */
export async function importHandlers(compiled: CompiledWorkflow): Promise<Workflow> {
  const { name, manifest, files } = compiled;
  process.off('exit', reportEarlyExit).on('exit', reportEarlyExit);
  if (existsSync(files.handlers)) return importImplemented(compiled);
  if (!manifest.nodes.some(hasHandler)) return importSchemas(compiled);
  const message = `"${name}" has no handlers: write ${shownPath('.', files.handlers)}, whose default export is implement({ … }) from ${basename(files.gen)}`;
  throw new CommandError('handler-missing', message);
}

/** For a process that serves a whole project: one workflow whose handlers are broken does not stop the others. */
export async function importAllHandlers(all: readonly CompiledWorkflow[]): Promise<Workflow[]> {
  const results = await Promise.allSettled(all.map(importHandlers));
  const workflows = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  for (const result of results) {
    if (result.status === 'fulfilled') continue;
    if (workflows.length === 0) throw result.reason;
    printAside('warning', `${result.reason.message}; its runs will not be driven`);
  }
  return workflows;
}

/** A workflow with its author's schemas and no handlers: enough to take answers and to migrate. It needs no generated file. */
export async function importSchemas({ name, manifest, files }: CompiledWorkflow): Promise<Workflow> {
  const { call, fault } = await loadExport(files.declaration, 'workflow', process.cwd());
  if (fault) throw new CommandError(fault.code, fault.message);
  return { name, manifest, schemas: declaredSchemas(call) };
}

/** A workflow without schemas, for marking runs in a listing. An engine that changes a run must never be given one. */
export function outline(manifest: Manifest): Workflow {
  return { name: manifest.name, manifest, schemas: { input: z.never(), nodes: new Map() } };
}

async function importImplemented({ manifest, files }: CompiledWorkflow): Promise<Workflow> {
  const shown = shownPath('.', files.handlers);
  const { default: exported } = await withoutExit(() => importModule(files.handlers)).catch((thrown: unknown) => {
    const { reason, frame } = causeOf(thrown);
    if (thrown instanceof RemandError) throw new CommandError(thrown.code, `${shown} cannot be loaded: ${reason}`);
    const where = frame ? ` (at ${shownPath('.', frame.file)}:${frame.line}:${frame.column})` : '';
    throw new CommandError(
      'load-failed',
      `${shown} cannot be loaded: ${reason}${where}${decoratorAdvice(frame?.file ?? files.handlers)}`,
    );
  });
  if (isWorkflow(exported, manifest)) return exported;
  const message = `the default export of ${shown} must be implement({ … }) from ${basename(files.gen)}`;
  throw new CommandError('handler-missing', message);
}

/** A library that misses the metadata says to turn on an option that is already on. */
function decoratorAdvice(file: string): string {
  try {
    if (!new Tsconfigs().read(file)?.options.emitDecoratorMetadata) return '';
    return '. Sources are run without "emitDecoratorMetadata": if these handlers need it, build them with tsc and name the result with --app';
  } catch {
    // A broken tsconfig is then the very error that is being reported.
    return '';
  }
}

function isWorkflow(value: unknown, { fingerprint }: Manifest): value is Workflow {
  return z.object({ manifest: z.object({ fingerprint: z.literal(fingerprint) }) }).safeParse(value).success;
}
