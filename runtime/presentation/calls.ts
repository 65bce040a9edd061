import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { EventOf, Place, RunEvent } from '../../schemas/run/events.js';
import type { Call } from '../../schemas/run/views.js';
import type { Json } from '../../schemas/values/json.js';
import { placeText } from './places.js';

/** What the steps of a call gave, and the approvals that it went without. */
export interface CallOutcome {
  outputs: Map<string, Json>;
  waived: string[];
}

export interface CallEntry<Event extends RunEvent> {
  event: Event;
  isInCall?: boolean;
  /** For the end of a call. */
  outcome?: CallOutcome;
}

interface OpenCall<Event> {
  outcome: CallOutcome;
  held: Event[];
}

/** The tool that each node is in, and the steps that have tools. */
export interface ToolLayout {
  toolOf: ReadonlyMap<string, string>;
  callers: ReadonlySet<string>;
}

/** Among several workflows, a label counts only if it means the same in each that has it. */
export function toolLayout(manifests: readonly Pick<Manifest, 'nodes'>[]): ToolLayout {
  const toolOf = new Map<string, string>();
  const callers = new Set<string>();
  const ambiguous: string[] = [];
  for (const { nodes } of manifests) {
    const tools = nodes.filter((node) => node.kind === 'tool');
    const toolLabels = new Set(tools.map(({ label }) => label));
    for (const { caller } of tools) callers.add(caller);
    for (const { label, scope } of nodes) {
      if (scope === undefined) continue;
      if (!toolLabels.has(scope) || (toolOf.get(label) ?? scope) !== scope) ambiguous.push(label);
      else toolOf.set(label, scope);
    }
  }
  for (const label of ambiguous) toolOf.delete(label);
  return { toolOf, callers };
}

/**
 * Tells the events of one run's tools as a conversation: each call, whatever it had to stop for, and its result. What
 * simply passed in a call is held back, and is part of the result unless something else has to be told first.
 */
export class Conversation<Event extends RunEvent> {
  readonly #layout: ToolLayout;
  readonly #open = new Map<string, OpenCall<Event>>();
  /** The lists of held events that are not empty. */
  readonly #holding = new Set<Event[]>();

  constructor(layout: ToolLayout) {
    this.#layout = layout;
  }

  /** Nothing if the event is no part of a conversation. */
  add(event: Event): CallEntry<Event>[] | undefined {
    if (event.type === 'once-stored') return [];
    if (event.type === 'node-let-go' || event.type === 'call-skipped') return [{ event }];
    if (event.type === 'node-resumed' && this.#layout.callers.has(event.label)) return [];
    const id = this.#callOf(event);
    if (id === undefined) return undefined;
    const known = event.type === 'call-started' ? undefined : this.#open.get(id);
    const call: OpenCall<Event> = known ?? { outcome: { outputs: new Map(), waived: [] }, held: [] };
    this.#open.set(id, call);
    const { outcome, held } = call;
    if (event.type === 'call-ended') {
      this.#open.delete(id);
      this.#holding.delete(held);
      return [{ event, outcome }];
    }
    // The line for the call already says that it started, and the line for its result says that it was declined.
    if (event.type === 'node-started' || event.type === 'item-declined') return [];
    if (event.type === 'approval-waived') outcome.waived.push(event.label);
    else if (event.type === 'node-passed') noteOutput(outcome, event);
    else if (event.type !== 'node-skipped') return [...this.#release(held), { event, isInCall: true }];
    held.push(event);
    this.#holding.add(held);
    return [];
  }

  /** What has been held back of the calls that have not ended. */
  flush(): CallEntry<Event>[] {
    return [...this.#holding].flatMap((held) => this.#release(held));
  }

  #release(held: Event[]): CallEntry<Event>[] {
    this.#holding.delete(held);
    return held.splice(0).map((event) => ({ event, isInCall: true }));
  }

  #callOf(event: RunEvent): string | undefined {
    if (!('item' in event) || event.item === undefined) return undefined;
    const isOfTool = event.type === 'call-started' || event.type === 'call-ended';
    const tool = isOfTool ? event.label : this.#layout.toolOf.get(event.label);
    return tool && JSON.stringify([tool, event.item]);
  }
}

/** An approval's output only repeats its answers, which have been told. */
function noteOutput({ outputs }: CallOutcome, { label, output, requestId }: EventOf<'node-passed'>): void {
  if (output !== undefined && requestId === undefined) outputs.set(label, output);
}

/** An earlier call, as someone who is asked about a later one reads it: `refund for "a" was declined by dana`. */
export function earlierCallText({ tool, key, round, fact, status, by }: Call): string {
  const fates = { open: 'has not ended', passed: 'returned', declined: `was declined${by ? ` by ${by}` : ''}` };
  const standing = fact ? ` in round ${round}, and its irreversible step stands` : '';
  return `${placeText({ label: tool, item: key })} ${fates[status]}${standing}`;
}

/** The heading of a request's `irreversibleCalls`. */
export const NOT_UNDONE = 'Sending this back does not undo these calls';

/** Such as `refund for "a", of round 1, started an irreversible step and returned`. */
export function irreversibleCallText({ tool, key, round, status }: Omit<Call, 'fact'>): string {
  const fates = { open: 'has not ended', passed: 'returned', declined: 'was declined' };
  return `${placeText({ label: tool, item: key })}, of round ${round}, started an irreversible step and ${fates[status]}`;
}

/** An outline has no keys. */
export function callText({ label, item }: Place): string {
  return item ? placeText({ label, item }) : label;
}
