import type { RunEvent } from '../../../schemas/run/events.js';
import type { Effect, TransitionContext } from '../commands.js';
import { apply } from '../fold/fold.js';
import type { Plan } from '../plan.js';
import type { NodeState, RunState } from '../state.js';
import { withoutUndefined } from '../without-undefined.js';

type Unstamped<Event> = Event extends RunEvent ? Omit<Event, 'seq' | 'at'> : never;
type Draft = Unstamped<RunEvent>;

/** How an event names the round that a node is in. */
export function placeOf({ label, item, round }: NodeState): Pick<NodeState, 'label' | 'item' | 'round'> {
  return { label, item, round };
}

/** The handling of one command. Each event is folded as it is emitted, so later decisions see it. */
export class Turn {
  readonly state: RunState;
  readonly context: TransitionContext;
  readonly events: RunEvent[] = [];
  readonly effects: Effect[] = [];

  constructor(state: RunState, context: TransitionContext) {
    this.state = state;
    this.context = context;
  }

  after(milliseconds: number): string {
    return new Date(this.context.now + milliseconds).toISOString();
  }

  emit(draft: Draft, plan: Plan = this.state.plan): void {
    const event = withoutUndefined(draft, { seq: this.state.seq + 1, at: this.context.at ?? this.after(0) });
    apply(this.state, event, () => plan);
    this.events.push(event);
  }
}
