import { type BatchObservableCallback, type Counter, metrics, type Observable } from '@opentelemetry/api';
import type { RunEvent } from '../../../schemas/run/events.js';
import type { RunState } from '../../machine/index.js';
import type { Engine } from '../api.js';
import type { CallDependencies } from '../calls/dependencies.js';

const MOST_COUNTED = 100_000;

/** The API has no late binding for meters, so an engine reports only to an SDK that was there when it was made. */
export class Meters {
  readonly #meter = metrics.getMeter('remand');
  readonly #kickbacks: Counter;
  readonly #gauges: Observable[];
  readonly #observe: BatchObservableCallback;

  constructor(engine: Pick<Engine, 'requests' | 'countRequests'>, { store, registry }: CallDependencies) {
    const meter = this.#meter;
    this.#kickbacks = meter.createCounter('remand.kickbacks', { description: 'Refusals that were sent back' });
    const open = meter.createObservableGauge('remand.requests.open', {
      description: 'Requests that wait for an answer',
    });
    const age = meter.createObservableGauge('remand.requests.age', {
      description: 'How long the oldest open request has waited',
      unit: 's',
    });
    this.#gauges = [open, age];
    this.#observe = async (result) => {
      for (const workflow of registry.names()) {
        const attributes = { 'remand.workflow': workflow };
        const [oldest] = await engine.requests({ workflow, limit: 1 });
        result.observe(open, oldest ? await engine.countRequests({ workflow, limit: MOST_COUNTED }) : 0, attributes);
        result.observe(age, oldest ? (store.now() - Date.parse(oldest.openedAt)) / 1000 : 0, attributes);
      }
    };
    meter.addBatchObservableCallback(this.#observe, this.#gauges);
  }

  stored(events: readonly RunEvent[], { started: { workflow } }: RunState): void {
    for (const event of events) {
      if (event.type !== 'kickback') continue;
      this.#kickbacks.add(1, {
        'remand.workflow': workflow,
        'remand.label': event.label,
        'remand.target': event.target,
      });
    }
  }

  close(): void {
    this.#meter.removeBatchObservableCallback(this.#observe, this.#gauges);
  }
}
