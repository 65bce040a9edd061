// A tour of the command line. Each command is a process of its own, so only the database carries the run along.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import picocolors from 'picocolors';
import { join as shellLine } from 'shlex';

const { bold, dim } = picocolors.createColors(process.stdout.isTTY === true && process.stdout.hasColors());
const interactive = process.stdin.isTTY && process.stdout.isTTY;
const project = copyExample();

heading('The compiler refuses a broken copy, whose no would go to a step that has not run yet');
const declaration = join(project, 'ship-it.workflow.ts');
const sound = readFileSync(declaration, 'utf8');
writeFileSync(declaration, sound.replace(/(approval\(.*?target: )'implement'/s, "$1'deploy'"));
remand(['check'], 1);
writeFileSync(declaration, sound);

heading('The real one compiles');
remand(['compile']);

heading('The run exports a report, then pauses for a person');
remand(['run', 'ship-it', '--input', '{"ticket":"T-1"}', '--id', 'demo'], 3);

const script = ['needs a header row', 'yes'];
for (let request = openRequest(); request !== undefined; request = openRequest()) {
  const answer = interactive ? await ask() : play();
  remand(/^y(es)?$/i.test(answer) ? ['approve', request] : ['refuse', request, '--note', answer]);
}

heading('The log has the whole story');
remand(['show', 'demo']);

const { published } = readRun().outputs.deploy ?? {};
if (published) {
  heading(`Published ${published}`);
  console.log(readFileSync(published, 'utf8'));
} else {
  heading('Nothing was published: the budget allows one kickback, and a second no ends the run');
  rmSync(project, { recursive: true });
}

/** A scratch project, so that the tour writes nothing into the checkout. */
function copyExample(): string {
  const folder = mkdtempSync(join(tmpdir(), 'remand-demo-'));
  for (const file of ['ship-it.workflow.ts', 'ship-it.handlers.ts', 'orders.json']) {
    copyFileSync(new URL(file, import.meta.url), join(folder, file));
  }
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }\n');
  mkdirSync(join(folder, 'node_modules'));
  for (const name of ['remand', 'zod']) {
    const installed = dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
    symlinkSync(installed, join(folder, 'node_modules', name), 'junction');
  }
  return folder;
}

function spawnRemand(words: string[], stdout: 'inherit' | 'pipe') {
  const main = join(project, 'node_modules/remand/dist/cli/main.js');
  return spawnSync(process.execPath, [main, ...words], { cwd: project, stdio: ['ignore', stdout, 'inherit'] });
}

function remand(words: string[], expectedStatus = 0): void {
  console.log(`${dim('$')} remand ${shellLine(words)}`);
  if (spawnRemand(words, 'inherit').status !== expectedStatus) process.exit(1);
}

function readRun(): { requests: { id: string }[]; outputs: { deploy?: { published: string } } } {
  return JSON.parse(spawnRemand(['show', 'demo', '--json'], 'pipe').stdout.toString());
}

function openRequest(): string | undefined {
  return readRun().requests[0]?.id;
}

async function ask(): Promise<string> {
  heading('Your turn. Type yes, or say what to fix: this exporter knows how to add a header row, and a total');
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  terminal.prompt();
  for await (const line of terminal) {
    if (line.trim() !== '') {
      terminal.close();
      return line.trim();
    }
    terminal.prompt();
  }
  return process.exit(1);
}

function play(): string {
  const answer = script.shift() ?? 'yes';
  heading(`There is no terminal to ask at, so the demo plays the answer: "${answer}"`);
  return answer;
}

function heading(text: string): void {
  console.log(`\n${bold(`── ${text}`)}\n`);
}
