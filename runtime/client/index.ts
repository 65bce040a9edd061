export type { AnswerTo, Contract, RequestOf, RunOf } from '../../schemas/run/contract.js';
export type { Request, Run } from '../../schemas/run/views.js';
export type { Client, Outline, WorkflowClient } from './api.js';
export { createClient } from './client.js';
export { ApiError, type ClientOptions } from './connection.js';
