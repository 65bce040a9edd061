import { createTemporalEngine } from '../../../runtime/stores/temporal/index.js';
import { VALUE_BYTES } from '../../../runtime/stores/temporal/sizes.js';
import { conformance } from '../conformance/index.js';
import { freshQueue, serverForThisFile } from './server.js';

const address = await serverForThisFile();

conformance({
  valueBytes: VALUE_BYTES,
  async createStore() {
    const taskQueue = freshQueue();
    return { open: (options) => createTemporalEngine({ ...options, address, taskQueue }) };
  },
});
