import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import type { ManifestRule } from '../manifest/manifest.js';
import type { NodeKind } from '../manifest/nodes.js';

/** A loader may bring in a second copy of this package, so declarations are known by a shared symbol. */
export const DECLARED: unique symbol = Symbol.for('remand.declared');

export type RuleKind = ManifestRule['kind'];
export type Builder = NodeKind | RuleKind | 'workflow' | 'defineConfig';

/** The stack at a builder's call. V8 turns it into text, through the source maps, only when it is read. */
export interface CallSite {
  readonly stack?: string;
}

/** One call of a builder, as it was made. Nothing in it has been checked: that is the compiler's job. */
export interface Declared<Kind extends Builder = Builder> {
  readonly [DECLARED]: CallSite;
  readonly kind: Kind;
  readonly arguments: readonly unknown[];
}

export function isDeclared<Kind extends Builder>(value: unknown, ...kinds: Kind[]): value is Declared<Kind> {
  if (typeof value !== 'object' || value === null || !(DECLARED in value) || !('kind' in value)) return false;
  return kinds.length === 0 || kinds.some((kind) => kind === value.kind);
}

const NODE_BUILDERS: Record<NodeKind, true> = {
  step: true,
  check: true,
  approval: true,
  wait: true,
  each: true,
  tool: true,
};
const RULE_BUILDERS: Record<RuleKind, true> = {
  requireHumanBefore: true,
  requireBefore: true,
  neverAfter: true,
  atMost: true,
};

export function isDeclaredNode(value: unknown): value is Declared<NodeKind> {
  return isDeclared(value) && Object.hasOwn(NODE_BUILDERS, value.kind);
}

export function isDeclaredRule(value: unknown): value is Declared<RuleKind> {
  return isDeclared(value) && Object.hasOwn(RULE_BUILDERS, value.kind);
}

/** An option of a call, or a part of one, as it was written. */
export function field(options: unknown, key: string): unknown {
  return typeof options === 'object' && options !== null ? Reflect.get(options, key) : undefined;
}

/** Every node that a workflow lists, with those inside its scopes. It need not compile. */
export function nodesOf({ arguments: [, options] }: Declared<'workflow'>): Declared<NodeKind>[] {
  const outside = [...nodesAt(options, 'steps'), ...nodesAt(options, 'finally')];
  const listed = [...outside, ...outside.flatMap((node) => nodesAt(node.arguments[1], 'tools'))];
  return [...listed, ...listed.flatMap((node) => nodesAt(node.arguments[1], 'steps'))];
}

function nodesAt(options: unknown, key: string): Declared<NodeKind>[] {
  const list = field(options, key);
  return Array.isArray(list) ? list.filter(isDeclaredNode) : [];
}

export interface Frame {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** The frames of a stack that lie in files, innermost first. */
export function framesOf({ stack }: CallSite): Frame[] {
  const frames = String(stack).matchAll(/^\s+at (?!async )(?:.*? \()??((?:file:|[A-Z]:)?[/\\].*):(\d+):(\d+)\)?$/gm);
  return [...frames].map(([, place = '', line, column]) => ({
    file: place.startsWith('file:') ? fileURLToPath(place) : place,
    line: Number(line),
    column: Number(column),
  }));
}

/** The input of a workflow that declares none. Anything else is refused, since no handler could read it. */
export const noInputSchema = z.strictObject({}).default({});
