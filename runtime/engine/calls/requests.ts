import { answererSchema } from '../../../schemas/run/answers.js';
import type { Background } from '../../../schemas/run/background.js';
import { isOpen, type Request, type Run } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import { RemandError } from '../../errors.js';
import { type CommandOf, findRequest, needsUpdate, type RunState, viewBackground } from '../../machine/index.js';
import type { Claim } from '../api.js';
import { randomId } from '../ids.js';
import type { Transaction } from '../log/transaction.js';
import type { LoadedWorkflow } from '../registry.js';
import { readUpdated, unlessStopped } from '../sessions/updates.js';
import { parseAnswer } from '../values/answers.js';
import { parseArgument } from '../values/parse.js';
import type { CallDependencies } from './dependencies.js';
import { showDriven, writeAndDrive } from './driving.js';
import { locateRequest, locateRequestByPrefix } from './ids.js';
import { parseOptions } from './options.js';
import { showRequests } from './views.js';

export async function getRequest({ store, runs, registry }: CallDependencies, given: unknown): Promise<Request> {
  const { id, runId } = await locateRequestByPrefix(store, given);
  return runs.read(runId, (state) => showRequests(registry, state)(findRequest(state, id)));
}

export async function getBackground({ store, runs }: CallDependencies, given: unknown): Promise<Background> {
  const { id, runId } = await locateRequestByPrefix(store, given);
  return runs.read(runId, (state) => viewBackground(state, findRequest(state, id)));
}

export async function answerRequest(
  dependencies: CallDependencies,
  given: unknown,
  raw: unknown,
  options: unknown,
): Promise<Run> {
  const { store, runs, registry } = dependencies;
  const { via, drive } = parseOptions.answer(options);
  const answered = await answerWithoutReading(dependencies, given, raw, { via, drive });
  if (answered) return answered;
  const { id, runId } = await locateRequest(store, given);
  // No default can make a no unsafe, and it must not be turned into a late one by the update that fills one in.
  const isNo = Object(raw).approved === false;
  const codeOf = (state: RunState): LoadedWorkflow | undefined =>
    isNo ? undefined : unlessStopped(state, registry.find(state.plan.manifest.fingerprint));
  const command = await readUpdated(runs, runId, codeOf, (state) => parseAnswer(raw, via, state, id, registry));
  if (command.type === 'answer') {
    const decide = (transaction: Transaction): boolean => {
      takeAnswer(transaction, command);
      return drive;
    };
    return writeAndDrive(dependencies, runId, { decide }, showDriven(dependencies, drive));
  }
  await runs.send(runId, command, () => {});
  // An escalation has let this person in since the run was read, and their answer has yet to be parsed.
  return answerRequest(dependencies, given, raw, options);
}

export async function admitPerson(
  { store, runs }: CallDependencies,
  given: unknown,
  raw: unknown,
  options: unknown,
): Promise<void> {
  const person = { ...parseArgument(answererSchema, raw, 'answer-invalid'), ...parseOptions.door(options) };
  const { id, runId } = await locateRequest(store, given);
  await runs.send(runId, { type: 'admit', requestId: id, person }, () => {});
}

/**
 * Takes the first answer to a request that this engine has just opened, if the run is as the engine left it. In every
 * other case, a refusal included, it gives nothing, since only the stored run can say what is right.
 */
async function answerWithoutReading(
  dependencies: CallDependencies,
  id: unknown,
  raw: unknown,
  { via, drive }: ReturnType<typeof parseOptions.answer>,
): Promise<Run | undefined> {
  const { runs, registry } = dependencies;
  const state = typeof id === 'string' ? runs.lastKnown(runs.runOf(id)) : undefined;
  const request = typeof id === 'string' ? state?.requests.get(id) : undefined;
  const loaded = state && registry.find(state.plan.manifest.fingerprint);
  if (!loaded || !request || !isOpen(request) || request.answers.length > 0 || needsUpdate(state, loaded.plan))
    return undefined;
  const { seq, started } = state;
  const { requestId } = request.opened;
  let isTaken = false;
  const command = await parseAnswer(raw, via, state, requestId, registry).catch(() => undefined);
  if (command?.type !== 'answer') return undefined;
  const decide = (transaction: Transaction): boolean => {
    isTaken = false;
    try {
      if (transaction.state.seq !== seq) return false;
      takeAnswer(transaction, command);
      isTaken = true;
    } catch (thrown) {
      if (!(thrown instanceof RemandError)) throw thrown;
    }
    return isTaken && drive;
  };
  return writeAndDrive(dependencies, started.runId, { decide }, (stored, replica) =>
    isTaken ? showDriven(dependencies, drive)(stored, replica) : undefined,
  );
}

function takeAnswer(transaction: Transaction, command: CommandOf<'answer'>): void {
  const { answer } = command;
  const path = answer.value !== undefined ? 'value' : answer.form !== undefined ? 'form' : 'note';
  transaction.requireRoom('answer-invalid', path, answer.value ?? answer.form, answer);
  transaction.run(command);
}

export async function claimRequest(
  { store, runs }: CallDependencies,
  given: unknown,
  options: unknown,
): Promise<Claim> {
  const { by, for: forMs } = parseOptions.claim(options);
  const { id, runId } = await locateRequest(store, given);
  const token = randomId(32);
  let expiresAt = '';
  const decide = (transaction: Transaction): void => {
    transaction.run({ type: 'claim', requestId: id, by, tokenDigest: digest(token), forMs });
    expiresAt = findRequest(transaction.state, id).claim?.expiresAt ?? '';
  };
  return runs.write(runId, { starts: 'reading', decide }, () => ({ token, expiresAt }));
}

export async function releaseRequest(
  { store, runs }: CallDependencies,
  given: unknown,
  options: unknown,
): Promise<void> {
  const tokenDigest = digest(parseOptions.release(options).claim);
  const { id, runId } = await locateRequest(store, given);
  await runs.send(runId, { type: 'release', requestId: id, tokenDigest }, () => {});
}

export async function delegateSeat(
  { store, runs, registry }: CallDependencies,
  given: unknown,
  delegation: unknown,
  options: unknown,
): Promise<Request> {
  const { by, from = by, to } = parseOptions.delegate(delegation);
  const { via } = parseOptions.door(options);
  const { id, runId } = await locateRequest(store, given);
  return runs.send(runId, { type: 'delegate', requestId: id, by, from, to, via }, (state) =>
    showRequests(registry, state)(findRequest(state, id)),
  );
}
