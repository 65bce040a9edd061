export { type DurableModelOptions, durableModel } from './model.js';
export { type ModelTools, toolsOf } from './tools.js';
