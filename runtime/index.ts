export type { ItemOf, PartAt, SchemasOf, TypeOf } from '../schemas/declaration/schema-types.js';
export type { Manifest } from '../schemas/manifest/manifest.js';
export type { Answer } from '../schemas/run/answers.js';
export type { Background } from '../schemas/run/background.js';
export type * from '../schemas/run/contract.js';
export type { Failure, RequestKind, RunEvent, UndoReason, Via } from '../schemas/run/events.js';
export type {
  Call,
  CallResult,
  Finding,
  Item,
  Request,
  Run,
  RunEnding,
  RunStatus,
  Wait,
} from '../schemas/run/views.js';
export type { Artifact } from '../schemas/values/artifact.js';
export type { Json } from '../schemas/values/json.js';
export { LIMITS } from '../schemas/values/limits.js';
export type { AuditRow } from './audit/row.js';
export * from './define-workflow.js';
export type * from './engine/api.js';
export { type ErrorCode, RemandError } from './errors.js';
export type * from './services.js';
export { StepError, type StepErrorOptions } from './step-error.js';
export { createEngine, type SqliteEngineOptions } from './stores/sqlite/index.js';
export type * from './workflow.js';
