import { extname } from 'node:path';
import { type CallExpression, type Node, Project, type SourceFile } from 'ts-morph';
import { DECLARED, type Frame, framesOf } from '../../schemas/declaration/calls.js';
import { remembered } from '../../schemas/values/remembered.js';
import { isUsersFrame, readText, type Span, shownPath, spanAt } from './diagnostic.js';
import type { Place } from './problem.js';
import { callAt, callsOf, syntaxOf } from './syntax.js';

interface ParsedFile {
  readonly source: SourceFile;
  readonly calls: readonly CallExpression[];
}

/** Turns places into spans. It is slow to load, so it is imported only once there is something to report. */
export class Locator {
  readonly #cwd: string;
  readonly #project = new Project({
    useInMemoryFileSystem: true,
    skipLoadingLibFiles: true,
    compilerOptions: { allowJs: true },
  });
  readonly #files = new Map<string, ParsedFile>();

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  /** `origin` is the declaration or config. `caller` is the call there of the helper that made the value. */
  locate(place: Place, origin: string): { span: Span; caller?: Span } {
    const all = framesOf(place.call[DECLARED]);
    const [frame, ...outer] = all.filter((each) => each.file === origin || isUsersFrame(each));
    if (!frame) return { span: spanAt(this.#cwd, { file: origin }) };
    const call = this.#callAt(frame);
    if (!call) return { span: spanAt(this.#cwd, frame) };
    // A helper from a package has arguments of its own, so only its name can be pointed at.
    if (frame !== all[0]) return { span: this.#spanOf(frame.file, call.getExpression()) };

    const { node, exact } = syntaxOf(call, place);
    const span = this.#spanOf(frame.file, node);
    const callers = exact && frame.file === origin ? [] : outer.filter(({ file }) => file === origin);
    const caller = callers
      .map((each) => this.#callAt(each))
      .find(
        (each) =>
          each && !(each.getSourceFile() === call.getSourceFile() && each.containsRange(call.getPos(), call.getEnd())),
      );
    return { span, caller: caller && this.#spanOf(origin, caller) };
  }

  #callAt({ file, line, column }: Frame): CallExpression | undefined {
    const { source, calls } = this.#parse(file);
    const start = source.compilerNode.getLineStarts()[line - 1];
    return start === undefined ? undefined : callAt(calls, start + column - 1);
  }

  #parse(file: string): ParsedFile {
    return remembered(this.#files, file, () => {
      const source = this.#project.createSourceFile(`/${this.#files.size}${extname(file)}`, readText(file) ?? '');
      return { source, calls: callsOf(source) };
    });
  }

  #spanOf(file: string, node: Node): Span {
    const source = node.getSourceFile().compilerNode;
    const start = source.getLineAndCharacterOfPosition(node.getStart());
    const end = source.getLineAndCharacterOfPosition(node.getEnd());
    return {
      file: shownPath(this.#cwd, file),
      line: start.line + 1,
      column: start.character + 1,
      endLine: end.line + 1,
      endColumn: end.character + 1,
      excerpt: source.text.slice(node.getStart() - start.character, source.getLineEndOfPosition(node.getStart())),
    };
  }
}
