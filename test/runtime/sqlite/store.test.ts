import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openStore } from '../../../runtime/stores/sqlite/index.js';
import { storeConformance } from '../store-conformance/index.js';

storeConformance({
  prunes: true,
  async createStore() {
    const folder = mkdtempSync(join(tmpdir(), 'remand-store-'));
    return {
      open: async () => openStore(join(folder, 'runs.db')),
      dispose: () => rmSync(folder, { recursive: true, force: true }),
    };
  },
});
