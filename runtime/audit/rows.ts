import { nameKey } from '../../schemas/manifest/people.js';
import type { RunEvent } from '../../schemas/run/events.js';
import { apply, fold, type Plan, statusOf } from '../machine/index.js';
import { actOf } from './acts.js';
import { type AuditRow, writeRef } from './row.js';

export interface AuditedLog {
  readonly events: readonly RunEvent[];
  /** One for each event. */
  readonly digests: readonly string[];
  readonly plan: (digest: string) => Plan;
}

/** Times are in milliseconds since the epoch, and `until` is the first that is left out. */
export interface RowFilter {
  readonly workflow?: string;
  readonly since?: number;
  readonly until?: number;
  readonly by?: string;
}

/** The rows that the filter lets through and, if there are any, a last one whose digest covers the whole log. */
export function rowsOfRun({ events, digests, plan }: AuditedLog, filter: RowFilter): AuditRow[] {
  const state = fold(events.slice(0, 1), plan);
  const { runId, workflow } = state.started;
  const place = ({ at, seq }: Pick<RunEvent, 'at' | 'seq'>): Omit<AuditRow, 'type'> => {
    return {
      at,
      workflow,
      runId,
      manifest: state.plan.digest,
      ref: writeRef({ runId, seq }),
      digest: digests[seq - 1],
    };
  };
  const rows: AuditRow[] = [];
  for (const [index, event] of events.entries()) {
    if (index > 0) apply(state, event, plan);
    const act = actOf(event, state);
    if (!act || !isWanted({ at: event.at, workflow, by: act.by }, filter)) continue;
    const label = 'label' in event ? event.label : undefined;
    const item = 'item' in event ? event.item : undefined;
    const round = 'round' in event ? event.round : undefined;
    const row = { ...place(event), label, item, round, ...act };
    rows.push({ ...row, tool: toolAt(state.plan, row.label) });
  }
  const last = events.at(-1);
  return last && rows.length > 0 ? [...rows, { ...place(last), type: 'run', status: statusOf(state) }] : [];
}

function toolAt({ graph }: Plan, label: string | undefined): string | undefined {
  const node = label === undefined ? undefined : graph.find(label);
  if (node?.kind === 'tool') return node.label;
  return node && graph.isInTool(node.label) ? node.scope : undefined;
}

export function isWanted(row: { at: string; workflow: string; by?: string }, filter: RowFilter): boolean {
  const { workflow = row.workflow, since = -Infinity, until = Infinity, by } = filter;
  const at = Date.parse(row.at);
  if (workflow !== row.workflow || at < since || at >= until) return false;
  return by === undefined || nameKey(by) === nameKey(row.by ?? '');
}
