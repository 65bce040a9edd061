import { inspect } from 'node:util';
import { klona } from 'klona/json';
import type { Json } from '../../../schemas/values/json.js';
import { outputAt } from '../../machine/index.js';
import { lazy } from '../lazy.js';
import type { ExecutionContext } from './execution.js';

/** In a larger workflow, listing every upstream node for each step would cost the square of its length. */
const MOST_NODES_LISTED = 100;

/** A handler's own copy of the outputs upstream of it. Each is copied when it is first read. */
export function copyOutputs({ plan: { graph }, state, label, execution }: ExecutionContext): object {
  const outputs: Record<string, unknown> = {};
  const added = new Set<string>();
  const add = (source: string | symbol): object => {
    if (typeof source === 'string' && !added.has(source) && graph.isUpstream(source, label)) {
      added.add(source);
      define(outputs, source, outputAt(state, source, execution));
    }
    return outputs;
  };
  const complete = lazy(() => {
    for (const node of graph.ancestors(label)) add(node.label);
    return outputs;
  });
  Object.defineProperty(outputs, inspect.custom, { value: () => ({ ...complete() }) });
  if (graph.sorted.length <= MOST_NODES_LISTED) return complete();
  return new Proxy(outputs, {
    get: (_outputs, key) => Reflect.get(add(key), key),
    set: (_outputs, key, value) => Reflect.set(add(key), key, value),
    has: (_outputs, key) => Reflect.has(add(key), key),
    getOwnPropertyDescriptor: (_outputs, key) => Reflect.getOwnPropertyDescriptor(add(key), key),
    deleteProperty: (_outputs, key) => Reflect.deleteProperty(add(key), key),
    ownKeys: () => Reflect.ownKeys(complete()),
    preventExtensions: () => Reflect.preventExtensions(complete()),
  });
}

function define(outputs: Record<string, unknown>, label: string, value: Json | undefined): void {
  if (typeof value !== 'object' || value === null) {
    // A node without an output is left out, unless its label would then read as something inherited.
    if (value !== undefined || label in outputs) outputs[label] = value;
    return;
  }
  let read: () => unknown = lazy(() => klona(value));
  Object.defineProperty(outputs, label, {
    enumerable: true,
    configurable: true,
    get: () => read(),
    set: (replacement: unknown) => {
      read = () => replacement;
    },
  });
}
