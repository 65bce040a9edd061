import type { Request } from '../../schemas/run/views.js';
import { type Artifact, looksLikeArtifact } from '../../schemas/values/artifact.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { isJsonObject, type Json } from '../../schemas/values/json.js';

export function fileName({ path }: { path: string }): string {
  return tailOf(path, 1);
}

/**
 * What a page calls the files of one request. The server's folders mean nothing to an approver, so each file goes by
 * the shortest end of its path that no other has, in this round or the last. Two paths never get the same name.
 */
export class FileNames {
  readonly #names: ReadonlyMap<string, string>;
  /** The files of the previous subject, by their hash. */
  readonly #earlier: ReadonlyMap<string, readonly Artifact[]>;
  readonly #earlierPlaces: ReadonlySet<string>;

  constructor({ kind, subject, previousSubject = null, artifacts, calls = [] }: Request) {
    const earlier = filesIn(previousSubject);
    const shown = filesIn(subject);
    const bound = new Set(artifacts.map(({ path }) => path));
    // A value that only looks like a file is data, and is shown whole. A budget request binds no files to tell by.
    const data = new Set(kind === 'budget' ? [] : shown.map(({ path }) => path).filter((path) => !bound.has(path)));
    const files = [...artifacts, ...shown, ...earlier, ...calls.flatMap(({ outputs = null }) => filesIn(outputs))];
    const names = shortestTails(new Set(files.map(({ path }) => path)));
    for (const path of data) names.delete(path);
    this.#names = names;
    this.#earlier = new Map(groupBy(earlier, ({ sha256 }) => sha256).map((alike) => [alike[0].sha256, alike]));
    this.#earlierPlaces = new Set(earlier.map(({ sha256, path }) => `${sha256} ${path}`));
  }

  of({ path }: Pick<Artifact, 'path'>): string {
    return this.#names.get(path) ?? path;
  }

  /** Where the previous subject had the same bytes, if it had them. */
  earlierCopyOf(file: Artifact): Artifact | undefined {
    return this.#earlierPlaces.has(`${file.sha256} ${file.path}`) ? file : this.#earlier.get(file.sha256)?.[0];
  }

  /** The value with each file's name in place of its path, or with `show` whatever that gives in place of the file. */
  inValue(value: Json, show = (file: Artifact): Json => ({ ...file, path: this.of(file) })): Json {
    if (Array.isArray(value)) return value.map((item) => this.inValue(item, show));
    if (looksLikeArtifact(value) && this.#names.has(value.path)) return show(value);
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, this.inValue(inner, show)]));
  }

  /** A message of the engine, which names at most one file. */
  inMessage(message: string): string {
    const [path] = [...this.#names.keys()].filter((each) => message.includes(each)).sort((a, b) => b.length - a.length);
    return path === undefined ? message : message.replace(path, () => this.of({ path }));
  }
}

function filesIn(value: Json): Artifact[] {
  if (looksLikeArtifact(value)) return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(filesIn) : [];
}

function shortestTails(paths: ReadonlySet<string>): Map<string, string> {
  const tails = new Map<string, string>();
  let unnamed = [...paths];
  for (let depth = 1; unnamed.length > 0; depth++) {
    const groups = groupBy(unnamed, (path) => tailOf(path, depth));
    for (const [path, other] of groups) if (other === undefined) tails.set(path, tailOf(path, depth));
    unnamed = groups.filter(({ length }) => length > 1).flat();
  }
  return tails;
}

/** The last `depth` segments of a path, with the separators that it has between them. */
function tailOf(path: string, depth: number): string {
  return path
    .split(/(?<=[\\/])/)
    .slice(-depth)
    .join('');
}
