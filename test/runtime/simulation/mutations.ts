import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));
const COPIED = ['package.json', 'schemas', 'compiler', 'runtime', 'test/support', 'test/runtime/simulation'];

/** Faults to plant in a copy of the source: a file under `runtime/`, some text in it, and what replaces that. */
export const MUTATIONS = {
  'a budget allows one no too many': ['machine/budgets.ts', 'max - used)', 'max - used + 1)'],
  'a no voids only its target and its gate': ['machine/refusal.ts', 'touchedFrom(state, target);', '[target, label];'],
  'a quorum is met by one yes': ['machine/answer.ts', 'request.answers.length < quorum', 'false'],
  'one person may say yes twice': [
    'machine/permission.ts',
    'nameKey(by) === nameKey(person.by));',
    'by === person.by);',
  ],
  'the barred may answer': ['machine/permission.ts', 'includesName(barred, person.by)', 'false'],
  'a closed request takes answers': [
    'machine/answer.ts',
    "request.state !== 'pending') throw",
    "request.state === 'cancelled') throw",
  ],
  'a claim is not checked': ['machine/answer.ts', 'checkClaim(request, given.tokenDigest);', ''],
  'a deadline has a second of slack': ['machine/timers.ts', 'due > turn.context.now', 'due + 1000 > turn.context.now'],
  'a yes is kept for another subject': [
    'machine/approvals.ts',
    'same(lastYes.subject, subjectOf(state, asked))',
    'true',
  ],
  'a hold does not hold': ['machine/rules.ts', 'holding.length === 0', 'true'],
  "a hold's yes outlives a kickback": [
    'machine/fold-nodes.ts',
    'node.current = newRound();',
    'node.current = { ...newRound(), grants: node.current.grants };',
  ],
  'files are not hashed before a step': ['machine/schedule.ts', 'artifacts.length === 0', 'true'],
  'a voided result counts': ['machine/outcomes.ts', 'execution.voidedAt === undefined) {', 'true) {'],
  'a crash reruns an irreversible step': ['machine/outcomes.ts', 'if (node.irreversible) {', 'if (false) {'],
  'retry goes past a no': ['machine/fold-run.ts', ' && fatal.length === 0', ''],
  'findings are never closed': ['machine/fold-nodes.ts', 'refusal.open = false', 'refusal.open = true'],
  'a late handler reads newer outputs': ['machine/stored-values.ts', 'result.seq <= seq', 'true'],
  'what others wrote is not read': ['sqlite/store.ts', 'known?.version === version', 'known'],
  'the key changes with the attempt': ['host/context.ts', 'runId, label, round])', 'runId, label, round, attempt])'],
  'a takeover does not recover': ['sqlite/session.ts', "{ type: 'recover' }", "{ type: 'tick' }"],
  'a failed commit is taken to be lost': ['sqlite/session.ts', "error.code === 'store-unavailable'", 'false'],
  'a failed commit leaves its state in memory': ['sqlite/store.ts', 'not stored.\n      this.#states.clear();', ''],
  'a failed commit is acknowledged': [
    'sqlite/store.ts',
    'followUps = writes.map(',
    'if (followUps.length < writes.length) followUps = writes.map(',
  ],
};

/** Runs the simulation on the source under a folder. `failure` says which seed failed, and why. */
export function runSimulation(seeds, folder = CHECKOUT) {
  const words = ['--import', 'tsx', 'test/runtime/simulation/main.ts', '--seeds', String(seeds)];
  return new Promise((resolve) => {
    execFile(process.execPath, words, { cwd: folder }, (error, stdout, stderr) =>
      resolve(error ? { failure: stderr || error.message } : { counts: JSON.parse(stdout) }),
    );
  });
}

export function mutate(name) {
  const [file, before, after] = MUTATIONS[name];
  const source = readFileSync(join(CHECKOUT, 'runtime', file), 'utf8');
  if (source.split(before).length !== 2) throw new Error(`runtime/${file} must have this exactly once: ${before}`);
  return { file, source: source.replace(before, after) };
}

export async function runMutant(name, seeds) {
  const { file, source } = mutate(name);
  const folder = mkdtempSync(join(tmpdir(), 'remand-mutant-'));
  try {
    for (const path of COPIED) cpSync(join(CHECKOUT, path), join(folder, path), { recursive: true });
    symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'), 'junction');
    writeFileSync(join(folder, 'runtime', file), source);
    return await runSimulation(seeds, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
