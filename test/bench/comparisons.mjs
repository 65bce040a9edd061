import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startServer as startPostgres } from '../runtime/postgres/cluster.mjs';
import { INBOX } from './inbox.mjs';
import { node, ratios, sampler } from './measure.mjs';
import { CHECKOUT, CLI, chain, large, SHIP_IT, shipItDeclaration, writeProject } from './projects.mjs';
import { SCOPES } from './scopes.mjs';
import { startServer } from './temporal-server.mjs';

const here = import.meta.dirname;

function everyEngine(sample, work, options = {}) {
  return {
    Remand: sample('remand', work, options),
    LangGraph: sample('langgraph', work, options),
    'LangGraph at FULL': sample('langgraph', work, { ...options, full: true }),
    Mastra: sample('mastra', work, options),
    'Mastra at FULL': sample('mastra', work, { ...options, full: true }),
  };
}

/** Both contestants share one development server, which keeps its data in a file. */
async function onTemporal(folder, files, work, options) {
  const sample = sampler(writeProject(folder, files));
  const { address, stop } = await startServer(join(folder, 'temporal.db'));
  const settings = { ...options, address, phaseMs: 4000 };
  return {
    contestants: { Remand: sample('remand', work, settings), 'hand-written': sample('temporal', work, settings) },
    stop,
  };
}

/** Remand, DBOS and the floor share one server with its default durability. Each sample has a schema of its own. */
async function onPostgres(folder, files, work, options, unit, least) {
  const sample = sampler(writeProject(folder, files));
  const { url, stop } = await startPostgres();
  const settings = { ...options, url };
  return {
    contestants: {
      Remand: sample('remand', work, settings),
      DBOS: sample('dbos', work, settings),
      Postgres: sample('postgres', 'commits', { url }),
    },
    targets: (medians) => [ratios(medians, unit, 'Remand')('DBOS', { least })],
    stop,
  };
}

/** `storeOf` names the database for so many runs. */
function backlogs(folder, storeOf) {
  const sample = sampler(writeProject(folder, SHIP_IT));
  const backlog = (runs) => {
    sample('remand', 'pause', { ...storeOf(runs), runs })();
    return sample('remand', 'backlog', storeOf(runs));
  };
  return {
    contestants: { '1,000': backlog(1000), '100,000': backlog(100_000) },
    targets: (medians) =>
      Object.keys(medians['1,000']).map((unit) => ratios(medians, unit, '100,000')('1,000', { most: 2 })),
  };
}

const PEAK_MEMORY = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

export const COMPARISONS = {
  chain100(folder) {
    const sample = sampler(writeProject(folder, chain(100)));
    return {
      title: 'runs, one after another, of 100 durable steps that do nothing',
      contestants: { ...everyEngine(sample, 'chain', { length: 100 }), SQLite: sample('sqlite', 'commits') },
      targets(medians) {
        const against = ratios(medians, 'steps/s', 'Remand');
        return [
          against('LangGraph at FULL', { least: 3 }),
          against('LangGraph', { least: 1 }),
          against('Mastra', { least: 1 }),
          against('SQLite', { least: 0.7 }, 'commits/s'),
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
      contestants: { ...everyEngine(sample, 'shipIt'), SQLite: sample('sqlite', 'commits') },
      targets: (medians) => [ratios(medians, 'cycles/s', 'Remand')('LangGraph at FULL', { least: 4 })],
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

  paused: (folder) => ({
    title: 'a database of 100,000 paused runs against one of 1,000',
    ...backlogs(folder, (runs) => ({ db: join(folder, `${runs}.db`) })),
  }),

  ...SCOPES,
  ...INBOX,

  'postgres-chain': async (folder) => ({
    title: 'on Postgres, runs, one after another, of 100 durable steps that do nothing',
    ...(await onPostgres(folder, chain(100), 'chain', { length: 100 }, 'steps/s', 3)),
  }),

  'postgres-together': async (folder) => ({
    title: 'on Postgres, 50 runs of 100 steps at once',
    ...(await onPostgres(folder, chain(100), 'chain', { length: 100, together: 50 }, 'steps/s', 5)),
  }),

  'postgres-ship-it': async (folder) => ({
    title: 'on Postgres: start, a no, a yes; one run after another',
    ...(await onPostgres(folder, SHIP_IT, 'shipIt', {}, 'cycles/s', 4)),
  }),

  async 'postgres-paused'(folder) {
    const { url, stop } = await startPostgres();
    try {
      const title = 'on Postgres, 100,000 paused runs against 1,000';
      return { title, ...backlogs(folder, (runs) => ({ url, schema: `paused_${runs}` })), stop };
    } catch (thrown) {
      await stop();
      throw thrown;
    }
  },

  audit(folder) {
    const project = writeProject(folder, SHIP_IT);
    const formats = ['jsonl', 'csv'];
    const contestants = {};
    for (const runs of [10_000, 100_000]) {
      const db = join(folder, `${runs}.db`);
      sampler(project)('remand', 'pause', { db, runs })();
      for (const format of formats) {
        contestants[`${runs.toLocaleString('en')} as ${format}`] = () => {
          // Without a limit, V8 lets garbage pile up for longer in a longer process. With it, a leak is a crash.
          const flags = ['--max-old-space-size=64', '--max-semi-space-size=4', '--import', PEAK_MEMORY];
          const words = [...flags, CLI, 'audit', '--db', db, '--format', format];
          const { milliseconds, stdout, stderr } = node(words, project);
          if (stdout.match(/,run,|"type":"run"/g).length !== runs) throw new Error('the export lacks some runs');
          return { 'runs/s': runs / (milliseconds / 1000), MB: Number(stderr.trim().split('\n').at(-1)) / 1000 };
        };
      }
    }
    return {
      title: 'an export of 100,000 paused runs into a pipe, with a heap of 64 MB, against one of 10,000',
      contestants,
      targets: (medians) =>
        formats.map((format) => ratios(medians, 'MB', `100,000 as ${format}`)(`10,000 as ${format}`, { most: 1.25 })),
    };
  },

  'temporal-chain': async (folder) => ({
    title: 'on Temporal, runs of 50 steps that do nothing, against a workflow of 50 activities',
    ...(await onTemporal(folder, chain(50), 'chain', { length: 50, warmUpLength: 50 })),
    targets: (medians) => [ratios(medians, 'steps/s', 'Remand')('hand-written', { least: 2 })],
  }),

  'temporal-ship-it': async (folder) => ({
    title: 'on Temporal: start, a no, a yes, against a workflow of activities and updates',
    ...(await onTemporal(folder, SHIP_IT, 'shipIt')),
    targets: (medians) => [ratios(medians, 'cycles/s', 'Remand')('hand-written', { least: 1 })],
  }),

  import() {
    const importing = (cwd, ...names) => {
      const imports = names.map((name) => `await import('${name}');`).join('');
      const script = `const began = performance.now(); ${imports} console.log(performance.now() - began);`;
      return () => ({ ms: Number(node(['--input-type=module', '-e', script], cwd).stdout) });
    };
    return {
      title: 'importing the engine',
      contestants: {
        Remand: importing(CHECKOUT, 'remand/runtime'),
        LangGraph: importing(here, '@langchain/langgraph'),
        Mastra: importing(here, '@mastra/core/workflows'),
      },
      targets: (medians) => [ratios(medians, 'ms', 'Remand')('LangGraph', { most: 0.5 })],
    };
  },

  check(folder) {
    const contestants = {};
    for (const count of [1, 200]) {
      const names = Array.from({ length: count }, (_, index) => `flow${index}`);
      const project = writeProject(join(folder, String(count)), Object.assign({}, ...names.map(shipItDeclaration)));
      writeFileSync(join(project, 'all.mjs'), names.map((name) => `import './${name}.workflow.ts';`).join('\n'));
      contestants[`check of ${count}`] = () => ({ ms: node([CLI, 'check'], project).milliseconds });
      contestants[`import of ${count}`] = () => ({ ms: node(['--import', 'tsx', 'all.mjs'], project).milliseconds });
    }
    return {
      title: 'a clean check of compiled workflows, against only importing them with tsx',
      contestants,
      targets: (medians) =>
        [1, 200].map((count) => ratios(medians, 'ms', `check of ${count}`)(`import of ${count}`, { most: 1.5 })),
    };
  },

  diff(folder) {
    const names = Array.from({ length: 200 }, (_, index) => `flow${index}`);
    const files = Object.assign({}, ...names.map(shipItDeclaration));
    const project = writeProject(folder, { ...files, '.gitignore': 'node_modules' });
    const git = (...words) =>
      execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...words], { cwd: project });
    const commit = () => {
      git('add', '--all');
      git('commit', '--message', 'Change');
    };
    git('init', '--initial-branch', 'main');
    commit();
    for (const [file, text] of Object.entries(files)) {
      writeFileSync(join(project, file), text.replace('question:', "waiveWhen: { 'input.ticket': 'T-1' }, $&"));
    }
    node([CLI, 'compile'], project);
    commit();

    const timing = (command) => () => ({ ms: node([CLI, ...command.split(' ')], project).milliseconds });
    const diffs = {
      'diff, none changed': timing('diff'),
      'diff, all weaker': timing('diff --base HEAD~1 --allow-weaker'),
      'annotations, all weaker': timing('diff --base HEAD~1 --allow-weaker --format github'),
    };
    return {
      title: 'a diff of 200 workflows against a commit, and a clean check of them',
      contestants: { check: timing('check'), ...diffs },
      targets: (medians) => Object.keys(diffs).map((name) => ratios(medians, 'ms', name)('check', { most: 2 })),
    };
  },

  nodes(folder) {
    const checking = (nodes) => {
      const project = writeProject(join(folder, String(nodes)), large(nodes));
      return () => {
        const { milliseconds, stderr } = node(['--import', PEAK_MEMORY, CLI, 'check'], project);
        return { ms: milliseconds, MB: Number(stderr.trim().split('\n').at(-1)) / 1000 };
      };
    };
    return {
      title: 'a clean check of one workflow in which every tenth node is a gate',
      contestants: { '1,000 nodes': checking(1000), '10,000 nodes': checking(10_000) },
      targets: (medians) =>
        ['ms', 'MB'].map((unit) => ratios(medians, unit, '10,000 nodes')('1,000 nodes', { most: 12 })),
    };
  },
};
