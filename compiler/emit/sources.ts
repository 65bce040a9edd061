import { splitKey } from '../../schemas/manifest/condition.js';
import type { Graph } from '../../schemas/manifest/graph.js';
import type { EachNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOf, earlierEachOf } from '../../schemas/manifest/nodes.js';
import { type Model, schemaAt, scopeMeantBy } from '../../schemas/solver/model.js';
import { mayHaveNoItems, shapeAt } from '../../schemas/solver/shape.js';
import { hasOutput } from '../analysis/kinds.js';
import type { TypeNames } from './names.js';

/** What a generated module knows of the values that a node can read: `input`, `item` and outputs, or parts of them. */
export class Sources {
  readonly graph: Graph<ManifestNode>;
  readonly #model: Model;
  readonly #names: TypeNames;

  constructor(model: Model, names: TypeNames) {
    this.graph = model.graph;
    this.#model = model;
    this.#names = names;
  }

  /** The type at a dotted path, if its source has a value. */
  typeOf(key: string, reader: ManifestNode): string | undefined {
    const { source, path } = splitKey(key);
    const whole = this.#wholeType(source, reader);
    return whole && path.length > 0 ? `remand.PartAt<${whole}, ${JSON.stringify(path.join('.'))}>` : whole;
  }

  /** Whether every run that reaches the reader has a value at this path. */
  isAlwaysThere(key: string, reader: ManifestNode): boolean {
    const { source, path } = splitKey(key);
    const node = this.graph.find(source);
    return !(node && this.mayBeSkipped(node)) && !shapeAt(schemaAt(this.#model, source, reader), path).optional;
  }

  mayBeSkipped(node: ManifestNode): boolean {
    return conditionOf(node) !== undefined || (node.kind === 'each' && this.#mayBeEmpty(node));
  }

  #wholeType(source: string, reader: ManifestNode): string | undefined {
    if (source === 'input') return 'Input';
    const scope = scopeMeantBy(source, reader);
    if (scope !== undefined) return this.#names.of(scope, 'Item');
    const node = this.graph.find(source);
    return node && hasOutput(node) ? this.#names.of(source, 'Output') : undefined;
  }

  /** An empty list or a skipped `each` skips an `each`. Any other missing list fails it, so nothing reads its output. */
  #mayBeEmpty(node: EachNode): boolean {
    const { over } = node;
    const earlier = earlierEachOf(this.graph, node);
    if (earlier) return this.mayBeSkipped(earlier);
    if (typeof over !== 'string') return over.length === 0;
    const { source, path } = splitKey(over);
    return mayHaveNoItems(shapeAt(this.#model.schemaOf(source), path));
  }
}
