import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createEngine, LIMITS } from '../../../runtime/index.js';
import { conformance } from '../conformance/index.js';

conformance({
  prunes: true,
  valueBytes: LIMITS.valueBytes,
  async createStore() {
    const folder = mkdtempSync(join(tmpdir(), 'remand-store-'));
    return {
      open: async (options) => createEngine({ ...options, db: join(folder, 'runs.db') }),
      dispose: () => rmSync(folder, { recursive: true, force: true }),
    };
  },
});
