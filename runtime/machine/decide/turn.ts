import type { RunEvent } from '../../../schemas/run/events.js';
import type { Effect, TransitionContext } from '../commands.js';
import { apply } from '../fold/fold.js';
import type { Plan } from '../plan.js';
import type { RunState } from '../state.js';

type Unstamped<Event> = Event extends RunEvent ? Omit<Event, 'seq' | 'at'> : never;
type Draft = Unstamped<RunEvent>;

/** The handling of one command. Each event is folded as it is emitted, so later decisions see it. */
export class Turn {
  readonly state: RunState;
  readonly context: TransitionContext;
  readonly at: string;
  readonly events: RunEvent[] = [];
  readonly effects: Effect[] = [];

  constructor(state: RunState, context: TransitionContext) {
    this.state = state;
    this.context = context;
    this.at = this.after(0);
  }

  /** Where wording and schemas are read from. */
  get code(): Plan {
    const code = this.context.drive?.code;
    return code?.manifest.fingerprint === this.state.plan.manifest.fingerprint ? code : this.state.plan;
  }

  after(milliseconds: number): string {
    return new Date(this.context.now + milliseconds).toISOString();
  }

  emit(draft: Draft, plan: Plan = this.state.plan): void {
    const event = withoutUndefined({ seq: this.state.seq + 1, at: this.at, ...draft });
    apply(this.state, event, () => plan);
    this.events.push(event);
  }
}

/** An event must be the same in memory as it is after storage. */
export function withoutUndefined<Data extends object>(data: Data): Data {
  // A copy, since deleting a key leaves an object in a form that is slow to read and to serialise.
  const copy: Data = Object.create(Object.prototype);
  for (const key in data) if (data[key] !== undefined) copy[key] = data[key];
  return copy;
}
