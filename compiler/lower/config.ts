import type { Declared } from '../../schemas/declaration/calls.js';
import { configOptionsSchema } from '../../schemas/declaration/options.js';
import type { Problem } from '../diagnostics/problem.js';
import { CallReader } from './call-reader.js';
import type { RuleSource } from './lowered.js';
import { readRules } from './rules.js';

export interface LoweredConfig {
  readonly call: Declared<'defineConfig'>;
  readonly rules: readonly RuleSource[];
  readonly include?: readonly string[];
  readonly importExtension?: string;
}

export function lowerConfig(call: Declared<'defineConfig'>): { config: LoweredConfig; problems: Problem[] } {
  const problems: Problem[] = [];
  const reader = new CallReader(call, 'the config', [], problems);
  const { rules = [], include, importExtension } = reader.options(configOptionsSchema);
  return { config: { call, rules: readRules(rules, reader, problems), include, importExtension }, problems };
}
