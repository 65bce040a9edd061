// `AllOf`, `EntryOf`, `Schema`, `SchemaEntry` and `Spelt` are here so that `tsc` can name them in an inferred type.

export type { Duration } from '../../schemas/declaration/duration.js';
export type { EntryOf, SchemaEntry, Spelt } from '../../schemas/declaration/schema-types.js';
export type { Condition } from '../../schemas/manifest/condition.js';
export type { Artifact } from '../../schemas/values/artifact.js';
export { artifact } from './artifact.js';
export { type EachOptions, each } from './each.js';
export type {
  AllOf,
  ApprovalOptions,
  Approvers,
  ApproversFrom,
  CheckOptions,
  Node,
  Schema,
  StepOptions,
} from './nodes.js';
export { approval, check, step } from './nodes.js';
export type { HumanRuleOptions, Rule, RuleOptions, Selector } from './rules.js';
export { atMost, neverAfter, requireBefore, requireHumanBefore } from './rules.js';
export { type ToolOptions, tool } from './tool.js';
export { type WaitOptions, wait } from './wait.js';
export type { Config, ConfigOptions, Declaration, WorkflowOptions } from './workflow.js';
export { defineConfig, workflow } from './workflow.js';
