import { statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createFilesMatcher, createPathsMatcher, findTsconfig, parseTsconfig, type TsConfigJson } from 'get-tsconfig';

export interface Tsconfig {
  readonly path: string;
  /** With those that it inherits, and those that follow from others. */
  readonly options: TsConfigJson.CompilerOptions;
  readonly references: readonly string[];
  includes(file: string): boolean;
  hasAlias(specifier: string): boolean;
}

/** An alias that a file outside every project took from the project that uses the file. */
interface BorrowedAlias {
  readonly file: string;
  readonly specifier: string;
  readonly tsconfig: string;
}

/** Says which tsconfig.json governs each file, by its path. */
export class Tsconfigs {
  readonly #read = new Map<string, Tsconfig>();
  readonly #including = new Map<string, Tsconfig | undefined>();
  readonly #nearest = new Map<string, string | undefined>();
  readonly #governing = new Map<string, string | undefined>();
  readonly #inUse = new Set<Tsconfig>();
  readonly #borrowed: BorrowedAlias[] = [];

  /** The nearest one that includes the file, itself or through `references`. Failing that, simply the nearest. */
  of(file: string | undefined): string | undefined {
    if (file === undefined) return undefined;
    if (!this.#governing.has(file)) this.#governing.set(file, this.#findGoverning(file));
    return this.#governing.get(file);
  }

  /** The same one, as it was read. */
  read(file: string): Tsconfig | undefined {
    const path = this.of(file);
    return path === undefined ? undefined : this.#load(path);
  }

  #findGoverning(file: string): string | undefined {
    if (isInstalled(file)) return undefined;
    const tsconfig = this.#includerOf(file) ?? (isTypeScript(file) ? this.#above(file).next().value : undefined);
    if (tsconfig && !this.#inUse.has(tsconfig)) {
      const clash = this.#borrowed.find(({ specifier }) => tsconfig.hasAlias(specifier));
      if (clash) throw ambiguity(clash, tsconfig.path);
      this.#inUse.add(tsconfig);
    }
    return tsconfig?.path;
  }

  /**
   * For an import that failed. `tsc` reads a file that no project includes with the aliases of whichever project
   * imports it. A module is run only once, so here only one project may have the alias. With none, `failure` stands.
   */
  lenderAfter(failure: unknown, file: string | undefined, specifier: string): string {
    if (file === undefined || isInstalled(file) || this.#includerOf(file)) throw failure;
    const nearest = this.of(file);
    const having = [...this.#inUse].filter((tsconfig) => tsconfig.hasAlias(specifier));
    const [lender, rival] = having;
    if (!lender || having.some(({ path }) => path === nearest)) throw failure;
    const borrowed = { file, specifier, tsconfig: lender.path };
    if (rival) throw ambiguity(borrowed, rival.path);
    this.#borrowed.push(borrowed);
    return lender.path;
  }

  #includerOf(file: string): Tsconfig | undefined {
    if (!this.#including.has(file)) this.#including.set(file, this.#findIncluder(file));
    return this.#including.get(file);
  }

  #findIncluder(file: string): Tsconfig | undefined {
    try {
      for (const above of this.#above(file)) {
        // A set visits what is added while it is read, and a circle of references only once.
        const paths = new Set([above.path]);
        for (const path of paths) {
          const tsconfig = this.#load(path);
          if (tsconfig.includes(file)) return tsconfig;
          for (const reference of tsconfig.references) paths.add(reference);
        }
      }
    } catch (error) {
      // Built JavaScript of a linked package runs without its tsconfig, whose `extends` may not be installed.
      if (isTypeScript(file)) throw error;
    }
    return undefined;
  }

  *#above(file: string): Generator<Tsconfig, undefined> {
    for (let path = this.#nearestTo(dirname(file)); path; ) {
      yield this.#load(resolve(path));
      const folder = dirname(resolve(path));
      path = dirname(folder) === folder ? undefined : this.#nearestTo(dirname(folder));
    }
  }

  #nearestTo(folder: string): string | undefined {
    if (!this.#nearest.has(folder)) this.#nearest.set(folder, findTsconfig(folder));
    return this.#nearest.get(folder);
  }

  #load(path: string): Tsconfig {
    const tsconfig = this.#read.get(path) ?? readTsconfig(path);
    this.#read.set(path, tsconfig);
    return tsconfig;
  }
}

export function fileOf(url: string | undefined): string | undefined {
  return url?.startsWith('file:') ? fileURLToPath(url) : undefined;
}

function readTsconfig(path: string): Tsconfig {
  try {
    const config = parseTsconfig(path);
    const matchFile = createFilesMatcher({ path, config });
    const matchAlias = createPathsMatcher({ path, config });
    const references = (config.references ?? [])
      .map((reference) => resolve(dirname(path), reference.path))
      .map((target) => (target.endsWith('.json') ? target : join(target, 'tsconfig.json')))
      .filter((target) => statSync(target, { throwIfNoEntry: false }));
    return {
      path,
      options: config.compilerOptions ?? {},
      references,
      includes: (file) => matchFile(file) !== undefined,
      hasAlias: (specifier) => (matchAlias?.(specifier).length ?? 0) > 0,
    };
  } catch (cause) {
    throw new Error(`${path} cannot be read: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

function ambiguity({ file, specifier, tsconfig }: BorrowedAlias, rival: string): Error {
  return new Error(
    `${file} imports '${specifier}', an alias of both ${tsconfig} and ${rival}: give that file a tsconfig.json of its own`,
  );
}

function isInstalled(file: string): boolean {
  return file.split(sep).includes('node_modules');
}

function isTypeScript(file: string): boolean {
  return /\.([cm]?ts|tsx)$/.test(file);
}
