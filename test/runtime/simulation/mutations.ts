import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));
const COPIED = ['package.json', 'schemas', 'compiler', 'runtime', 'test/support', 'test/runtime/simulation'];

/** Faults to plant in a copy of the source: a file under `runtime/`, some text in it, and what replaces that. */
export const MUTATIONS = {
  'a budget allows one no too many': ['machine/views/budgets.ts', 'spent(state, budget))', 'spent(state, budget) + 1)'],
  'a no voids only its target and its gate': [
    'machine/decide/refusal.ts',
    'touchedFrom(state, target);',
    '[target, label];',
  ],
  'a quorum is met by one yes': ['machine/decide/answer.ts', 'request.answers.length < quorum', 'false'],
  'one person may say yes twice': [
    'machine/views/permission.ts',
    '!includesName(excluded, person.by)',
    '!excluded.includes(person.by)',
  ],
  'the barred may answer': [
    'machine/views/permission.ts',
    'export function barOf(request: Audience, person: Person): Bar | undefined {',
    'export function barOf(request, person) { request.barred = [];',
  ],
  'a closed request takes answers': [
    'machine/decide/answer.ts',
    '!isOpen(request)) throw',
    "request.state === 'cancelled') throw",
  ],
  'a claim is not checked': ['machine/decide/answer.ts', 'checkClaim(request, given.tokenDigest);', ''],
  'a deadline has a second of slack': [
    'machine/decide/timers.ts',
    'timers[0].due <=',
    "timers[0].due + (timers[0].kind === 'deadline' ? 1000 : 0) <=",
  ],
  'a yes is kept for another subject': [
    'machine/decide/approvals.ts',
    'same(lastYes.subject, subjectOf(state, asked))',
    'true',
  ],
  "a hold ignores its rule's quorum": ['machine/decide/holds.ts', 'quorum > 1 ? quorum : undefined', 'undefined'],
  'any yes is strong enough for a rule': ['machine/decide/rules.ts', 'if (!asksForStrength(rule))', 'if (true)'],
  'a hold does not hold': ['machine/decide/holds.ts', 'first === undefined', 'true'],
  "a hold's yes outlives a kickback": [
    'machine/fold/nodes.ts',
    'node.current = newRound();',
    'node.current = { ...newRound(), grants: node.current.grants };',
  ],
  'files are not hashed before a step': ['machine/decide/schedule.ts', 'artifacts.length > 0', 'false'],
  'a voided result counts': [
    'machine/decide/outcomes.ts',
    'execution && !state.draining.has(execution))',
    'execution)',
  ],
  'a crash reruns an irreversible step': ['machine/decide/outcomes.ts', 'if (irreversible) {', 'if (false) {'],
  'retry repeats a step that is in doubt': ['machine/decide/doubt.ts', 'if (doubted) throw', 'if (false) throw'],
  'a step that returned may be said to have done nothing': [
    'machine/decide/doubt.ts',
    '!done && node.current.returned',
    'false',
  ],
  'every throw is taken to have had no effect': ['machine/fold/failures.ts', '&& !noEffect', "&& code !== 'threw'"],
  'retry goes past a no': ['machine/fold/run.ts', 'failure ? [failure] : []', '[]'],
  'findings are never closed': ['machine/fold/nodes.ts', 'refusal.open = false', 'refusal.open = true'],
  'a late note is lost when its gate decides': [
    'machine/decide/schedule.ts',
    'isLate && seq > passedStartSeq',
    'false',
  ],
  'a back-off is not waited for': ['machine/fold/nodes.ts', 'isNext && current.retryAt !== undefined', 'false'],
  'a late handler reads newer outputs': ['machine/views/values.ts', 'result.seq <= seq', 'true'],
  'the key changes with the attempt': [
    'engine/handlers/context.ts',
    'runId, label, round])',
    'runId, label, round, attempt])',
  ],
  'a takeover does not recover': ['engine/sessions/session.ts', "type: 'recover'", "type: 'tick'"],
  'a failed append is taken to be lost': ['engine/log/replica.ts', 'this.holdsLease ||= holdsLease;', ''],
  'a failed append leaves its state in memory': [
    'engine/log/replica.ts',
    'if (hasAdvanced) this.#state = undefined;',
    '',
  ],
  'an append that lost is acknowledged': [
    'engine/log/run-queue.ts',
    'if (!isStored) return this.#tryAgain(batch);',
    '',
  ],
  'what others wrote is not read': ['stores/sqlite/store.ts', 'this.#known?.version === version', 'this.#known'],
  'a failed commit is acknowledged': [
    'stores/sqlite/store.ts',
    'for (const { reject } of batch) reject(thrown);',
    'for (const { resolve } of batch) resolve(true);',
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
