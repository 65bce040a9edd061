import type { Request, Run } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import { findRequest, type RunState } from '../../machine/index.js';
import type { Claim } from '../api.js';
import { randomId } from '../ids.js';
import type { Transaction } from '../log/transaction.js';
import type { LoadedWorkflow } from '../registry.js';
import { readUpdated, unlessStopped } from '../sessions/updates.js';
import { parseAnswer } from '../values/answers.js';
import { invalid } from '../values/parse.js';
import type { CallDependencies } from './dependencies.js';
import { locateRequest, locateRequestByPrefix } from './ids.js';
import { parseOptions } from './options.js';
import { showRequests } from './views.js';

export async function getRequest({ store, runs, registry }: CallDependencies, given: unknown): Promise<Request> {
  const { id, runId } = await locateRequestByPrefix(store, given);
  return runs.read(runId, (state) => showRequests(registry, state)(findRequest(state, id)));
}

export async function answerRequest(dependencies: CallDependencies, given: unknown, raw: unknown): Promise<Run> {
  const { store, runs, registry, show } = dependencies;
  const { id, runId } = await locateRequest(store, given);
  // No default can make a no unsafe, and it must not be turned into a late one by the update that fills one in.
  const isNo = Object(raw).approved === false;
  const codeOf = (state: RunState): LoadedWorkflow | undefined =>
    isNo ? undefined : unlessStopped(state, registry.find(state.plan.manifest.fingerprint));
  const answer = await readUpdated(runs, runId, codeOf, (state) => parseAnswer(raw, state, id, registry));
  const decide = (transaction: Transaction): void => {
    const problem = transaction.whyTooLarge(answer.value ?? answer.form, answer);
    const path = answer.value !== undefined ? 'value' : answer.form !== undefined ? 'form' : 'note';
    if (problem) throw invalid('answer-invalid', [{ path, message: problem }]);
    transaction.run({ type: 'answer', requestId: id, answer });
  };
  return runs.write(runId, { decide }, show);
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
