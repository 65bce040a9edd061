import type { RunStatus } from '../../schemas/run/views.js';
import { colours } from '../process/output.js';

const { cyan, green, red, yellow } = colours;

export const STATUS_COLOURS = {
  running: cyan,
  paused: yellow,
  passed: green,
  declined: yellow,
  failed: red,
  cancelled: red,
};

export function statusWord(status: RunStatus): string {
  return STATUS_COLOURS[status](status);
}
