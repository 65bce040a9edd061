import type { ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import type { RequestKind, Via } from '../../schemas/run/events.js';
import type { RunStatus } from '../../schemas/run/views.js';
import type { Json } from '../../schemas/values/json.js';

/** One line of an audit export. `docs/audit.md` says what each type and field means. */
export interface AuditRow {
  at?: string;
  workflow: string;
  runId?: string;
  type: AuditType;
  label?: string;
  item?: string;
  /** For a call, or a node in one. */
  tool?: string;
  round?: number;
  by?: string;
  onBehalfOf?: string;
  groups?: readonly string[];
  via?: Via;
  note?: string;
  /** The items that a no picked. */
  items?: readonly string[];
  detail?: string;
  status?: RunStatus;
  requestId?: string;
  kind?: RequestKind;
  question?: string;
  approvers?: readonly string[];
  within?: readonly string[];
  barred?: readonly string[];
  quorum?: number;
  rules?: readonly string[];
  subject?: Json;
  value?: Json | ManifestNode | ManifestRule;
  /** The digest of the manifest that was in force. */
  manifest?: string;
  /** The run and the event that `digest` goes up to, in a form that no spreadsheet or encoding changes. */
  ref?: string;
  digest?: string;
}

export type AuditType =
  | ('policy' | 'run' | 'damaged' | 'pruned')
  | ('started' | 'cancelled' | 'retried' | 'resolved' | 'migrated' | 'migrated-weaker' | 'ended')
  | ('ending' | 'abandoned' | 'declined' | 'called' | 'message' | 'undone' | 'undo-failed')
  | ('asked' | 'approved' | 'refused' | 'replied' | 'late-no' | 'barred')
  | ('escalated' | 'delegated' | 'claimed' | 'released' | 'closed')
  | ('waived' | 'skipped' | 'kept' | 'kickback-paid' | 'rule-violated' | 'took-effect' | 'in-doubt' | 'ran-twice');

/** Every field, in the order in which both formats have them. */
export const COLUMNS = Object.keys({
  ...{ at: 0, workflow: 0, runId: 0, type: 0, label: 0, item: 0, tool: 0, round: 0, by: 0 },
  ...{ onBehalfOf: 0, groups: 0, via: 0, note: 0 },
  ...{ items: 0, detail: 0, status: 0, requestId: 0, kind: 0, question: 0, approvers: 0, within: 0 },
  ...{ barred: 0, quorum: 0, rules: 0, subject: 0, value: 0, manifest: 0, ref: 0, digest: 0 },
} satisfies Record<keyof AuditRow, 0>);

/** A place in a log. With a `seq` of 0, the run alone. */
export interface Ref {
  readonly runId: string;
  readonly seq: number;
}

export function writeRef({ runId, seq }: Ref): string {
  return `run:${encodeURIComponent(runId)}:${seq}`;
}

export function readRef(text: string): Ref | undefined {
  const [, encoded, seq] = /^run:([^:\s]+):(\d{1,15})$/.exec(text) ?? [];
  try {
    return encoded === undefined ? undefined : { runId: decodeURIComponent(encoded), seq: Number(seq) };
  } catch {
    return undefined;
  }
}
