import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { createProject, USER_ENVIRONMENT } from '../../support/cli.js';
import { declarationText } from '../../support/sources.js';

/** A workflow in which two of three must say yes. */
export function payout(name = 'payout', quorum = 2) {
  const steps = `
    step('prepare', { output: z.string() }),
    approval('directors', { question: 'Pay?', approvers: ['ana', 'ben', 'chloe'], quorum: ${quorum}, final: true }),
    step('pay', { irreversible: true }),
  `;
  return declarationText(name, steps);
}

/** A git repository whose first commit has these files, compiled. */
export async function createRepository(files: Record<string, string>, { compile = true } = {}) {
  const project = createProject();
  const env = { ...USER_ENVIRONMENT, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...words: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...words], {
      cwd: project.root,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  const commit = () => {
    git('add', '--all');
    git('commit', '--allow-empty', '--message', 'Change');
  };
  /** The exit code, and each change as `workflow effect`, or else the error. */
  const diff = async (words: string[] = [], folder = '.') => {
    const { code, stdout } = await project.start(['diff', '--json', ...words], folder).ended;
    const { changes, error } = JSON.parse(stdout);
    return [code, error ? `${error.code}: ${error.message}` : [...new Set(changes.map(summary))]];
  };
  for (const [name, text] of Object.entries({ '.gitignore': 'node_modules\n', ...files })) project.write(name, text);
  git('init', '--initial-branch', 'main');
  if (compile) expect(await project.remand('compile')).toMatchObject({ code: 0 });
  commit();
  return Object.assign(project, { git, commit, diff });
}

function summary({ workflow, effect }) {
  return `${workflow} ${effect}`;
}
