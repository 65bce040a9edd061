export { toDot } from './dot.js';
export { toMermaid } from './mermaid.js';
export type { DiagramOptions } from './picture.js';
export { fitsSvg, toSvg } from './svg.js';
