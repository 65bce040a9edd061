import { type CallExpression, Node, type SourceFile, SyntaxKind } from 'ts-morph';
import { firstIndex } from '../../schemas/values/first-index.js';
import type { Place } from './problem.js';

/** The calls of a file, in the order of their opening brackets. */
export function callsOf(file: SourceFile): CallExpression[] {
  return file.getDescendantsOfKind(SyntaxKind.CallExpression).sort((left, right) => bracketOf(left) - bracketOf(right));
}

/** The call that a stack frame points at: V8 gives the position of its name, or of its opening bracket. */
export function callAt(calls: readonly CallExpression[], position: number): CallExpression | undefined {
  for (let index = firstIndex(calls, (call) => bracketOf(call) >= position); index < calls.length; index++) {
    const call = calls[index];
    if (call && call.getPos() <= position) return call;
  }
  return undefined;
}

function bracketOf({ compilerNode }: CallExpression): number {
  return compilerNode.arguments.pos - 1;
}

/** The deepest piece of syntax along a place's path. `exact` is false if the value comes from somewhere else. */
export function syntaxOf(call: CallExpression, { argument, path, key }: Place): { node: Node; exact: boolean } {
  const given = call.getArguments();
  const spread = given.slice(0, argument + 1).find(Node.isSpreadElement);
  let node: Node = spread ?? given[argument] ?? given[0] ?? call.getExpression();
  for (const segment of path) {
    const inner = descend(node, segment);
    if (!inner)
      return {
        node,
        exact: Node.isObjectLiteralExpression(node) && !node.getProperties().some(Node.isSpreadAssignment),
      };
    node = inner;
  }
  const parent = node.getParent();
  if (key) return { node: Node.isPropertyAssignment(parent) ? parent.getNameNode() : node, exact: true };
  const computed = Node.isIdentifier(node) || Node.isPropertyAccessExpression(node) || Node.isTemplateExpression(node);
  return { node, exact: !computed && !spread };
}

function descend(from: Node, segment: string | number, seen = new Set<Node>()): Node | undefined {
  const node = resolved(from, seen);
  if (Node.isArrayLiteralExpression(node)) {
    const upTo = typeof segment === 'number' ? node.getElements().slice(0, segment + 1) : [];
    return upTo.some(Node.isSpreadElement) ? undefined : upTo[Number(segment)];
  }
  // Where a list may be written as its only item, that item is its first.
  if (typeof segment === 'number') return segment === 0 ? from : undefined;
  if (Node.isObjectLiteralExpression(node)) {
    for (const property of node.getProperties().reverse()) {
      if (Node.isSpreadAssignment(property)) {
        const inner = descend(property.getExpression(), segment, seen);
        if (inner) return inner;
      } else if (nameOf(property.getNameNode()) === segment) {
        return Node.isPropertyAssignment(property) ? property.getInitializer() : property.getNameNode();
      }
    }
  }
  // This finds the fields of `z.object({ ... }).strict()`, and the options handed to a helper.
  if (Node.isCallExpression(node)) {
    if (segment === '*' && /\b(array|record)$/.test(node.getExpression().getText())) return node.getArguments().at(-1);
    for (const part of [...node.getArguments(), node.getExpression()]) {
      const inner = descend(part, segment, seen);
      if (inner) return inner;
    }
  }
  const isMethod = Node.isPropertyAccessExpression(node) && Node.isCallExpression(node.getParent());
  return isMethod ? descend(node.getExpression(), segment, seen) : undefined;
}

/** Looks through brackets, type assertions and the constants of the same file. */
function resolved(node: Node, seen: Set<Node>): Node {
  if (Node.isParenthesizedExpression(node) || Node.isAsExpression(node) || Node.isSatisfiesExpression(node)) {
    return resolved(node.getExpression(), seen);
  }
  if (!Node.isIdentifier(node) || seen.has(node)) return node;
  seen.add(node);
  const parent = node.getParent();
  const symbol = Node.isShorthandPropertyAssignment(parent) ? parent.getValueSymbol() : node.getSymbol();
  const declaration = symbol?.getValueDeclaration();
  const value = Node.isVariableDeclaration(declaration) ? declaration.getInitializer() : undefined;
  return value ? resolved(value, seen) : node;
}

function nameOf(name: Node): string {
  return Node.isStringLiteral(name) ? name.getLiteralText() : name.getText();
}
