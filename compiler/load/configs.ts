import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_FILE, configsAbove, foldersAbove } from '../../schemas/declaration/stamp.js';
import { configMisnamed } from '../diagnostics/catalogue/project.js';
import { type FileFault, shownPath } from '../diagnostics/diagnostic.js';
import type { Problem } from '../diagnostics/problem.js';
import { type LoweredConfig, lowerConfig } from '../lower/config.js';
import { loadExport } from './load-export.js';

export interface LoadedConfig extends LoweredConfig {
  readonly file: string;
  readonly problems: readonly Problem[];
}

const OTHER_EXTENSIONS = ['.js', '.mjs', '.cjs', '.mts', '.cts'];

/** The configs of one build, each loaded once. */
export class Configs {
  readonly loaded: LoadedConfig[] = [];
  readonly faults: FileFault[] = [];
  readonly #cwd: string;
  readonly #byFile = new Map<string, Promise<LoadedConfig | undefined>>();
  readonly #byFolder = new Map<string, Promise<LoadedConfig[]>>();

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  /** Those that guard a folder, nearest first. */
  above(folder: string): Promise<LoadedConfig[]> {
    const configs = this.#byFolder.get(folder) ?? this.#find(folder);
    this.#byFolder.set(folder, configs);
    return configs;
  }

  async #find(folder: string): Promise<LoadedConfig[]> {
    for (const above of foldersAbove(folder)) {
      if (existsSync(join(above, CONFIG_FILE))) continue;
      const others = OTHER_EXTENSIONS.map((extension) => join(above, CONFIG_FILE.replace('.ts', extension)));
      for (const file of others.filter((other) => existsSync(other))) {
        this.faults.push({ ...configMisnamed(shownPath(this.#cwd, file)), file });
      }
    }
    const configs = configsAbove(folder).map((file) => {
      const config = this.#byFile.get(file) ?? this.#load(file);
      this.#byFile.set(file, config);
      return config;
    });
    return (await Promise.all(configs)).filter((config) => config !== undefined);
  }

  async #load(file: string): Promise<LoadedConfig | undefined> {
    const { call, fault } = await loadExport(file, 'defineConfig', this.#cwd);
    if (fault) {
      this.faults.push(fault);
      return undefined;
    }
    const { config, problems } = lowerConfig(call);
    const loaded = { ...config, file, problems };
    this.loaded.push(loaded);
    return loaded;
  }
}
