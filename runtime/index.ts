export * from './define-workflow.js';
export type * from './workflow.js';
