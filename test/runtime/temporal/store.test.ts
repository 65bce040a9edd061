import { parseTemporalOptions } from '../../../runtime/stores/temporal/options.js';
import { TemporalStore } from '../../../runtime/stores/temporal/store.js';
import { storeConformance } from '../store-conformance/index.js';
import { freshQueue, serverForThisFile } from './server.js';

const address = await serverForThisFile();

storeConformance({
  async createStore() {
    const options = parseTemporalOptions({ workflows: [], address, taskQueue: freshQueue() });
    return { open: () => TemporalStore.open(options) };
  },
});
