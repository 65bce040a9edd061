import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { spawn as spawnInTerminal } from '@lydell/node-pty';
import { onTestFinished, vi } from 'vitest';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(CHECKOUT, 'dist/cli/main.js');

/** What a user's shell has: none of the variables that npm, vitest and CI set for the tests themselves. */
export const USER_ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(?!config_(registry|cache|userconfig)$)|VITEST|TEMPORAL_|REMAND_(DB|APP)$|NODE_ENV$|CI$|NO_COLOR$|FORCE_COLOR$)/.test(
        name,
      ),
  ),
);

/** Starts a process. `output` grows as it prints, and `ended` gives all of it with the exit code. */
export function launch(program: string, words: string[], cwd: string, environment = {}) {
  const child = spawn(program, words, { cwd, env: { ...USER_ENVIRONMENT, ...environment } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

export function eventually<Result>(check: () => Result) {
  return vi.waitFor(check, { timeout: 120_000, interval: 25 });
}

/** Starts Node in a pseudo-terminal. */
export function launchAtTerminal(words: string[], cwd: string, environment = {}) {
  const env = { ...USER_ENVIRONMENT, ...environment };
  const terminal = spawnInTerminal(process.execPath, words, { cwd, env, name: 'xterm-256color', cols: 100 });
  let raw = '';
  let seen = 0;
  let isAlive = true;
  terminal.onData((text) => {
    raw += text;
  });
  const text = () => stripVTControlCharacters(raw).replaceAll('\r', '');
  const ended = new Promise<{ code: number; raw: string; text: string }>((resolve) =>
    terminal.onExit(({ exitCode }) => {
      isAlive = false;
      resolve({ code: exitCode, raw, text: text() });
    }),
  );
  onTestFinished(() => void (isAlive && terminal.kill('SIGKILL')));
  return {
    ended,
    /** Waits for a prompt that has not been answered yet, and types at it. */
    async answer(prompt: string, keys: string) {
      await eventually(() => {
        if (!text().includes(prompt, seen)) throw new Error(`no prompt "${prompt}" in:\n${text()}`);
      });
      seen = text().length;
      terminal.write(keys);
    },
  };
}

/** A folder outside the checkout, which is removed when the test ends. */
export class Folder {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'remand-cli-')));

  constructor() {
    onTestFinished(() => rmSync(this.root, { recursive: true, force: true, maxRetries: 3 }));
  }

  path = (name: string) => join(this.root, name);
  has = (name: string) => existsSync(this.path(name));
  read = (name: string) => readFileSync(this.path(name), 'utf8');
  lines = (name: string) => (this.has(name) ? this.read(name).trimEnd().split('\n') : []);

  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  edit(name: string, before: string, after: string) {
    if (!this.read(name).includes(before)) throw new Error(`${name} has no "${before}"`);
    this.write(name, this.read(name).replace(before, after));
  }

  /** Makes packages of the checkout importable here. */
  link(...names: string[]) {
    for (const name of names) {
      const place = this.path(`node_modules/${name}`);
      mkdirSync(dirname(place), { recursive: true });
      symlinkSync(join(CHECKOUT, 'node_modules', name), place, 'junction');
    }
  }

  /** Temporary files that handlers make land in the folder too. */
  start = (words: string[], subfolder = '.') =>
    launch(process.execPath, [MAIN, ...words], this.path(subfolder), { TMPDIR: this.root });

  remand = (...words: string[]) => this.start(words).ended;

  json = async (...words: string[]) => {
    const { code, stdout, stderr } = await this.remand(...words, '--json');
    return { code, stderr, value: JSON.parse(stdout) };
  };

  atTerminal = (...words: string[]) => launchAtTerminal([MAIN, ...words], this.root);
}

/** An ESM project with the built package linked in, and a copy of a folder of the checkout. */
export function createProject(source?: string) {
  const project = new Folder();
  const filter = (path: string) => !/(\.gen\.ts|\.manifest\.json|[\\/]out)$/.test(path);
  if (source) cpSync(join(CHECKOUT, source), project.root, { recursive: true, filter });
  project.write('package.json', '{ "type": "module" }\n');
  mkdirSync(project.path('node_modules'));
  symlinkSync(CHECKOUT, project.path('node_modules/remand'), 'junction');
  project.link('zod', '@types');
  return project;
}

/** Runs strict `tsc` over the TypeScript files of a folder. */
export function typecheck(folder: Folder, compiler = 'typescript', options = {}) {
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', target: 'es2023', ...options };
  folder.write(`${compiler}.json`, JSON.stringify({ compilerOptions }));
  return launch(
    process.execPath,
    [join(CHECKOUT, 'node_modules', compiler, 'bin/tsc'), '-p', `${compiler}.json`],
    folder.root,
  ).ended;
}

/** The request that the commands in some output answer. */
export function requestIn(output: string) {
  const id = /remand (?:approve|reply) (\w+)/.exec(output)?.[1];
  if (!id) throw new Error(`no request in:\n${output}`);
  return id;
}
