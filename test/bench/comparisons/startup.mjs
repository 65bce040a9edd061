// What a program or a command pays before it does any work.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { node, ratios } from '../measure.mjs';
import { CHECKOUT, CLI, shipIts, writeProject } from '../projects.mjs';

const PEERS = join(import.meta.dirname, '..');
/** The exit code of a run that waits. */
const PAUSED = 3;

export const STARTUP = {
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
        LangGraph: importing(PEERS, '@langchain/langgraph'),
        Mastra: importing(PEERS, '@mastra/core/workflows'),
      },
      targets: (medians) => [ratios(medians, 'ms', 'Remand')('LangGraph', { most: 0.5 })],
    };
  },

  commands(folder) {
    const project = writeProject(folder, shipIts(200));
    const remand = (...words) => node([CLI, ...words], project);
    const pause = () => {
      const { stdout } = node([CLI, 'run', 'flow100', '--input', '{"ticket":"T-1"}'], project, PAUSED);
      return stdout.match(/remand approve (\S+)/)[1];
    };
    const waiting = pause();
    const timing = ({ milliseconds, stdout }, expected) => {
      assert(stdout.includes(expected), `"${expected}" is not in:\n${stdout}`);
      return { ms: milliseconds };
    };
    return {
      title: 'commands in a project of 200 workflows, against only importing one of them with tsx',
      contestants: {
        pending: () => timing(remand('pending'), waiting),
        approve: () => timing(remand('approve', pause()), 'passed'),
        'import of 1': () => ({ ms: node(['--import', 'tsx', 'flow100.workflow.ts'], project).milliseconds }),
      },
      targets: (medians) =>
        ['pending', 'approve'].map((name) => ratios(medians, 'ms', name)('import of 1', { most: 1.5 })),
    };
  },
};
