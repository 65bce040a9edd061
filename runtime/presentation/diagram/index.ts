export { toDot } from './dot.js';
export { toMermaid } from './mermaid.js';
export { fitsSvg, toSvg } from './svg.js';
