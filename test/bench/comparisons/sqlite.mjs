// Runs on SQLite, against the embedded peers and against raw commits.
import { ratios, sampler } from '../measure.mjs';
import { chain, SHIP_IT, writeProject } from '../projects.mjs';

function everyEngine(sample, work, options = {}) {
  return {
    Remand: sample('remand', work, options),
    LangGraph: sample('langgraph', work, options),
    'LangGraph at FULL': sample('langgraph', work, { ...options, full: true }),
    Mastra: sample('mastra', work, options),
    'Mastra at FULL': sample('mastra', work, { ...options, full: true }),
  };
}

export const SQLITE = {
  chain100(folder) {
    const sample = sampler(writeProject(folder, chain(100)));
    return {
      title: 'runs, one after another, of 100 durable steps that do nothing',
      contestants: {
        ...everyEngine(sample, 'chain', { length: 100 }),
        OpenWorkflow: sample('openworkflow', 'chain', { length: 100 }),
        SQLite: sample('sqlite', 'commits'),
      },
      targets(medians) {
        const against = ratios(medians, 'steps/s', 'Remand');
        return [
          against('LangGraph at FULL', { least: 3 }),
          against('LangGraph', { least: 1 }),
          against('Mastra', { least: 1 }),
          against('OpenWorkflow', { least: 3 }),
          against('SQLite', { least: 0.85 }, 'commits/s'),
        ];
      },
    };
  },

  chain1000(folder) {
    const sample = sampler(writeProject(folder, { ...chain(100), ...chain(1000) }));
    return {
      title: 'runs of 1,000 such steps',
      contestants: {
        ...everyEngine(sample, 'chain', { length: 1000 }),
        'Remand at 100': sample('remand', 'chain', { length: 100 }),
      },
      targets(medians) {
        const against = ratios(medians, 'steps/s', 'Remand');
        return [
          against('LangGraph', { least: 10 }),
          against('Mastra', { least: 10 }),
          against('Remand at 100', { least: 0.8 }),
        ];
      },
    };
  },

  bytes(folder) {
    const sample = sampler(writeProject(folder, { ...chain(1000), ...chain(2000) }));
    return {
      title: 'the database after one run of 1,000 steps',
      contestants: {
        Remand: sample('remand', 'bytes', { length: 1000 }),
        'Remand at 2,000': sample('remand', 'bytes', { length: 2000 }),
        LangGraph: sample('langgraph', 'bytes', { length: 1000 }),
        Mastra: sample('mastra', 'bytes', { length: 1000 }),
      },
      targets: (medians) => [
        { what: 'Remand, kB', value: medians.Remand.kB, most: 400 },
        ratios(medians, 'kB', 'Remand at 2,000')('Remand', { most: 2 }),
      ],
    };
  },

  'ship-it'(folder) {
    const sample = sampler(writeProject(folder, SHIP_IT));
    return {
      title: 'start, a no, a yes; one run after another',
      contestants: {
        ...everyEngine(sample, 'shipIt'),
        OpenWorkflow: sample('openworkflow', 'shipIt'),
        SQLite: sample('sqlite', 'commits'),
      },
      targets: (medians) => {
        const against = ratios(medians, 'cycles/s', 'Remand');
        return [against('LangGraph at FULL', { least: 5 }), against('OpenWorkflow', { least: 1 })];
      },
    };
  },

  together(folder) {
    const sample = sampler(writeProject(folder, chain(100)));
    return {
      title: '100 runs of 100 steps at once',
      contestants: {
        Remand: sample('remand', 'chain', { length: 100, together: 100 }),
        SQLite: sample('sqlite', 'commits'),
      },
      targets: (medians) => [ratios(medians, 'steps/s', 'Remand')('SQLite', { least: 2 }, 'commits/s')],
    };
  },
};
