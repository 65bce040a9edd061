import { z } from 'zod';
import type { StepNode } from '../../../schemas/manifest/manifest.js';
import { isIrreversible } from '../../../schemas/manifest/nodes.js';
import { verdictSchema } from '../../../schemas/run/answers.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import type { Outcome } from '../../machine/index.js';
import { describeIssues, type Issue, issuesOf, parseValue, storedForm } from '../values/parse.js';
import type { ExecutionContext } from './execution.js';
import { outline } from './thrown.js';

type Invalid = Extract<Outcome, { kind: 'failed' }>;

/** Parses what a handler returned. */
export function parseReturned(execution: ExecutionContext, returned: unknown): Outcome | Promise<Outcome> {
  if (execution.undo) return { kind: 'passed' };
  const node = execution.plan.graph.get(execution.label);
  switch (node.kind) {
    case 'check':
      return parseVerdict(node.label, returned);
    case 'step': {
      const schema = execution.workflow.schemas.nodes.get(node.label)?.output;
      return schema ? parseOutput(node, schema, returned) : { kind: 'passed' };
    }
    case 'approval':
    case 'wait':
    case 'each':
    case 'tool':
      throw new Error(`"${node.label}" has no handler`);
  }
}

/** What a handler gave `suspend`. */
export interface Asked {
  readonly detail?: unknown;
  readonly prefill?: unknown;
}

/** A prefill is only a draft, which may be partial: it is parsed once a person has sent it. */
export async function parseSuspension({ workflow, label }: ExecutionContext, asked: Asked = {}): Promise<Outcome> {
  const schema = workflow.schemas.nodes.get(label)?.detail;
  const prefill = storedForm(asked.prefill, 'prefill');
  const detail = schema ? await parseValue(schema, asked.detail, 'detail') : storedForm(undefined, 'detail');
  if (detail.issues || prefill.issues) return invalid(label, 'suspension', detail.issues ?? prefill.issues ?? []);
  return { kind: 'suspended', detail: detail.value, prefill: prefill.value };
}

function parseVerdict(label: string, returned: unknown): Outcome {
  const { data, error } = verdictSchema.safeParse(returned);
  if (!data) return invalid(label, 'verdict', issuesOf(error));
  const { approved, note, target, items } = data;
  return approved ? { kind: 'passed', note } : { kind: 'refused', note: note ?? '', target, items };
}

async function parseOutput(node: StepNode, schema: z.core.$ZodType, returned: unknown): Promise<Outcome> {
  const { label } = node;
  const parsed = await parseValue(schema, returned, 'output');
  if (!parsed.issues) return { kind: 'passed', output: parsed.value };
  const failed = invalid(label, 'value', parsed.issues);
  if (!isIrreversible(node)) return failed;
  // It may be the only receipt of what was done. What is not JSON is kept as text, which cannot be parsed again.
  const kept = await parseValue(z.unknown(), returned, 'output');
  if (kept.issues) return { ...failed, causes: [`it returned ${outline(returned)}`] };
  return { ...failed, returned: kept.value === undefined ? {} : { value: kept.value } };
}

function invalid(label: string, what: string, issues: Issue[]): Invalid {
  const message = `"${label}" returned an invalid ${what}: ${describeIssues(issues)}`;
  return { kind: 'failed', code: 'output-invalid', message: message.slice(0, LIMITS.noteCharacters) };
}
