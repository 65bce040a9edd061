import { inspect } from 'node:util';
import { klona } from 'klona/json';
import { splitKey } from '../../../schemas/manifest/condition.js';
import { isJsonObject, type Json, type Path } from '../../../schemas/values/json.js';
import { outputAt } from '../../machine/index.js';
import { lazy } from '../lazy.js';
import type { ExecutionContext } from './execution.js';

/** In a larger workflow, listing every upstream node for each step would cost the square of its length. */
const MOST_NODES_LISTED = 100;

/** A handler's own copy of the outputs upstream of it. Each is copied when it is first read. */
export function copyOutputs(execution: ExecutionContext): object {
  const { state, node, label, outputsAt } = execution;
  const { graph } = execution.plan;
  const outputs: Record<string, unknown> = {};
  const added = new Set<string>();
  const add = (source: string | symbol): object => {
    if (typeof source === 'string' && !added.has(source) && graph.isVisible(source, label)) {
      added.add(source);
      const output = outputAt(state, node, source, outputsAt);
      define(outputs, source, output, () => copyFor(execution, source, output));
    }
    return outputs;
  };
  const complete = lazy(() => {
    for (const upstream of graph.ancestors(label)) add(upstream.label);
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

/**
 * A handler's own copy of the input or of an output. In a scope, the value that holds the list is copied part by part
 * as it is read: if each item's handler copied the whole list, the cost would be the square of its length.
 */
export function copyFor(
  { plan: { graph }, label }: ExecutionContext,
  source: string,
  value: Json | undefined,
): unknown {
  const scope = graph.find(graph.get(label).scope ?? '');
  const list = scope?.kind === 'each' && typeof scope.over === 'string' ? splitKey(scope.over) : undefined;
  return list?.source === source ? copyAlong(value, list.path) : klona(value);
}

function copyAlong(value: Json | undefined, [first, ...rest]: Path): unknown {
  if (first === undefined || !isJsonObject(value)) return klona(value);
  const copy: Record<string, unknown> = {};
  for (const [key, part] of Object.entries(value))
    define(copy, key, part, () => copyAlong(part, key === first ? rest : []));
  return Object.defineProperty(copy, inspect.custom, { value: () => ({ ...copy }) });
}

function define(outputs: Record<string, unknown>, label: string, value: Json | undefined, copy: () => unknown): void {
  if (typeof value !== 'object' || value === null) {
    // A node without an output is left out, unless its label would then read as something inherited.
    if (value !== undefined || label in outputs) outputs[label] = value;
    return;
  }
  let read: () => unknown = lazy(copy);
  Object.defineProperty(outputs, label, {
    enumerable: true,
    configurable: true,
    get: () => read(),
    set: (replacement: unknown) => {
      read = () => replacement;
    },
  });
}
