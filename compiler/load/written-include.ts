import { Node, Project, SyntaxKind } from 'ts-morph';

/**
 * The `include` in the text of a config that cannot be run, such as one in an earlier commit. It is `'computed'` if
 * only running the config would tell whether it has one, or what that is.
 */
export function writtenInclude(text: string): string[] | 'computed' | undefined {
  const source = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true }).createSourceFile(
    '/c.ts',
    text,
  );
  const [call, another] = source
    .getDescendantsOfKind(SyntaxKind.CallExpression)
    .filter((each) => /\bdefineConfig$/.test(each.getExpression().getText()));
  const [options] = call?.getArguments() ?? [];
  if (another || !Node.isObjectLiteralExpression(options)) return 'computed';
  const last = options
    .getProperties()
    .findLast((property) => Node.isSpreadAssignment(property) || /^\[|^['"]?include['"]?$/.test(property.getName()));
  if (!last) return undefined;
  const isNamed = Node.isPropertyAssignment(last) && !Node.isComputedPropertyName(last.getNameNode());
  const list = isNamed ? last.getInitializer() : undefined;
  if (!Node.isArrayLiteralExpression(list)) return 'computed';
  const patterns = list.getElements();
  return patterns.every(Node.isStringLiteral) ? patterns.map((pattern) => pattern.getLiteralText()) : 'computed';
}
