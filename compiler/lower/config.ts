import type { Declared } from '../../schemas/declaration/calls.js';
import { configOptionsSchema } from '../../schemas/declaration/options.js';
import type { Finding } from '../diagnostics/finding.js';
import type { RuleSource } from './lowered.js';
import { Reader } from './reader.js';
import { readRules } from './rules.js';

export interface LoweredConfig {
  readonly call: Declared<'defineConfig'>;
  readonly rules: readonly RuleSource[];
  readonly include?: readonly string[];
  readonly importExtension?: string;
}

export function lowerConfig(call: Declared<'defineConfig'>): { config: LoweredConfig; findings: Finding[] } {
  const findings: Finding[] = [];
  const reader = new Reader(call, 'the config', [], findings);
  const { rules = [], include, importExtension } = reader.options(configOptionsSchema);
  return { config: { call, rules: readRules(rules, reader, findings), include, importExtension }, findings };
}
