// The comparisons of lists, waits and agents. Those with slow samples take fewer rounds.
import { join } from 'node:path';
import { ratios, sampler } from '../measure.mjs';
import { AGENT, LIST, LOOP, ONCES, STOPPING, writeProject } from '../projects.mjs';

export const SCOPES = {
  items(folder) {
    const sample = sampler(writeProject(folder, LIST));
    return {
      title: 'one run of 10,000 items against one of 1,000, and the failure past maxItems',
      contestants: {
        '1,000': sample('remand', 'listCost', { length: 1000 }),
        '10,000': sample('remand', 'listCost', { length: 10_000 }),
        '10,001': sample('remand', 'tooManyItems', { length: 10_001 }),
      },
      targets: (medians) => [
        ...Object.keys(medians['1,000']).map((unit) => ratios(medians, unit, '10,000')('1,000', { most: 12 })),
        ratios(medians, 'ms', '10,001')('10,000', { most: 0.5 }),
      ],
    };
  },

  'fan-out'(folder) {
    const sample = sampler(writeProject(folder, LIST));
    const peers = {
      'LangGraph at FULL': sample('langgraph', 'list', { length: 1000, full: true }),
      'Mastra at FULL': sample('mastra', 'list', { length: 1000, full: true }),
    };
    return {
      title: "runs of 1,000 items at once, against LangGraph's Send and Mastra's foreach",
      rounds: 3,
      contestants: { Remand: sample('remand', 'list', { length: 1000 }), ...peers },
      targets: (medians) => Object.keys(peers).map((peer) => ratios(medians, 'items/s', 'Remand')(peer, { least: 5 })),
    };
  },

  waiting(folder) {
    const sample = sampler(writeProject(folder, STOPPING));
    const idle = (name) => {
      const options = { name, db: join(folder, `${name}.db`) };
      sample('remand', 'stop', { ...options, runs: 100_000 })();
      return sample('remand', 'idle', options);
    };
    return {
      title: 'an idle worker with 100,000 runs that wait for a message, against as many that wait for a person',
      rounds: 3,
      contestants: { paused: idle('paused'), waiting: idle('waiting') },
      // The two should be equal. The margin is for the noise in so little CPU time.
      targets: (medians) =>
        Object.keys(medians.paused).map((unit) => ratios(medians, unit, 'waiting')('paused', { most: 1.25 })),
    };
  },

  turns(folder) {
    const sample = sampler(writeProject(folder, LOOP));
    return {
      title: 'agent loops of 100 turns, each a stored answer and a tool call',
      contestants: {
        Remand: sample('remand', 'loop', { length: 100 }),
        'LangGraph at FULL': sample('langgraph', 'loop', { length: 100, full: true }),
      },
      targets: (medians) => [ratios(medians, 'turns/s', 'Remand')('LangGraph at FULL', { least: 5 })],
    };
  },

  'turn-bytes'(folder) {
    const sample = sampler(writeProject(folder, LOOP));
    const bytes = (contestant, length) => sample(contestant, 'bytes', { of: 'loop', length });
    return {
      title: 'the database after one such loop',
      rounds: 1,
      contestants: {
        'Remand at 100': bytes('remand', 100),
        'Remand at 1,000': bytes('remand', 1000),
        'Remand at 2,000': bytes('remand', 2000),
        'LangGraph at 100': bytes('langgraph', 100),
        'LangGraph at 200': bytes('langgraph', 200),
      },
      targets: (medians) => [ratios(medians, 'kB', 'Remand at 2,000')('Remand at 1,000', { most: 2.1 })],
    };
  },

  'paused-agents'(folder) {
    const sample = sampler(writeProject(folder, AGENT));
    return {
      title: 'a worker that has run 10,000 loops of the AI SDK up to a pause, against one that has run 1,000',
      rounds: 1,
      contestants: {
        '1,000': sample('remand', 'pausedAgents', { runs: 1000 }),
        '10,000': sample('remand', 'pausedAgents', { runs: 10_000 }),
      },
      targets: (medians) => [ratios(medians, 'heap, MB', '10,000')('1,000', { most: 1.25 })],
    };
  },

  onces(folder) {
    const sample = sampler(writeProject(folder, ONCES));
    return {
      title: 'a round that stores 10,000 results of once(), which is the limit, and one that fails past it',
      rounds: 3,
      contestants: {
        '1,000': sample('remand', 'onces', { count: 1000 }),
        '10,000': sample('remand', 'onces', { count: 10_000 }),
        '10,001': sample('remand', 'onces', { count: 10_001, failure: 'once-limit' }),
      },
      targets: (medians) => [ratios(medians, 'ms', '10,000')('1,000', { most: 12 })],
    };
  },
};
