import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CLI } from '../../projects.mjs';
import { timeAct } from '../features/index.mjs';
import { METER_FLAGS } from './metered.mjs';

/** Commands run on a project's sources and print text, as they do for someone at a shell. */
function callsOf(remand, flags) {
  const onStore = (...words) => remand(...words, ...flags);
  let isLeftToResume = false;
  return {
    start: (name, input, id) => onStore('run', name, '--id', id, '--as', 'sam', '--input', JSON.stringify(input)),
    answer: (id, { by, approved, note }) =>
      onStore(approved ? 'approve' : 'refuse', id, '--as', by, '--group', 'staff', ...(note ? ['--note', note] : [])),
    send: (runId, label, value, key) => onStore('send', runId, label, '--key', key, '--value', JSON.stringify(value)),
    migrate(runId) {
      isLeftToResume = true;
      return onStore('migrate', runId, '--as', 'sam');
    },
    finish: (runId) => isLeftToResume && onStore('resume', runId),
    runs: (count) => onStore('runs', '--limit', String(count)),
    pending: (person) => onStore('pending', '--for', person, '--group', 'staff'),
    request: (id) => onStore('show', id),
    timeline: (runId) => onStore('show', runId),
    audit: () => onStore('audit'),
    diff: () => remand('diff', '--allow-weaker'),
  };
}

export const cli = {
  lacks: { page: 'pages are served over HTTP' },
  startsProcesses: true,

  open: ({ place, signal }) => ({
    async measure(trial, profile) {
      const report = join(place.folder, 'peak');
      let [MB, commands] = [0, 0];
      async function remand(...words) {
        const meter = { report, profile: commands++ === 0 ? profile : profile?.replace(/(?=\.\w+$)/, `-${commands}`) };
        const env = { ...process.env, GRID_METER: JSON.stringify(meter) };
        const options = { cwd: trial.project, env, signal, killSignal: 'SIGKILL', maxBuffer: 2 ** 28 };
        const { stdout } = await promisify(execFile)(process.execPath, [...METER_FLAGS, CLI, ...words], options).catch(
          // The error's own message has the command line, and so the password of the database.
          ({ code, stderr, stdout }) => {
            throw new Error(`remand ${words[0]} exited with ${code}: ${(stderr || stdout).slice(-500)}`);
          },
        );
        MB = Math.max(MB, Number(readFileSync(report, 'utf8')));
        return stdout;
      }
      const ms = await timeAct(callsOf(remand, place.flags), trial);
      return { ms, MB };
    },
    close() {},
  }),
};
