import { execFile } from 'node:child_process';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const TEST = `import { slugify } from './slugify.js';

for (const [title, expected] of [['Hello World', 'hello-world'], ['Ready? Go!', 'ready-go']]) {
  if (slugify(title) === expected) continue;
  console.log(\`slugify('\${title}') is '\${slugify(title)}', and should be '\${expected}'\`);
  process.exitCode = 1;
}
`;

/** A throwaway git repository with a failing test on `main`, and the branch `change` checked out. */
export async function createRepository(): Promise<string> {
  const repository = await mkdtemp(join(tmpdir(), 'agent-loop-'));
  await writeFile(join(repository, 'package.json'), '{ "type": "module" }\n');
  await writeFile(join(repository, 'test.js'), TEST);
  await git(repository, 'init', '--initial-branch=main');
  await git(repository, 'config', 'user.name', 'Scripted writer');
  await git(repository, 'config', 'user.email', 'writer@example.com');
  await commitAll(repository, 'Add a test of slugify');
  await git(repository, 'switch', '--create', 'change');
  return repository;
}

export async function commitAll(repository: string, message: string): Promise<string> {
  await git(repository, 'add', '--all');
  await git(repository, 'commit', '--allow-empty', '--no-gpg-sign', '--message', message);
  return git(repository, 'rev-parse', 'HEAD');
}

export async function git(repository: string, ...words: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)('git', words, { cwd: repository });
  return stdout.trim();
}

/** A command that exits with a fault says no, with its output as the note. One that cannot run is an error. */
export function verdictOf(program: string, words: string[], options: { cwd: string; signal: AbortSignal }) {
  return new Promise<{ approved: true } | { approved: false; note: string }>((resolve, reject) => {
    execFile(program, words, options, (error, stdout, stderr) => {
      if (!error) resolve({ approved: true });
      else if (typeof error.code !== 'number') reject(error);
      else resolve({ approved: false, note: `${stdout}${stderr}`.trim() || error.message });
    });
  });
}
