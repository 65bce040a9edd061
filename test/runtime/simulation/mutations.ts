/**
 * Faults to plant, under the focus of the seeds that look for them: a file under `runtime/`, some text in it, and what
 * replaces that.
 */
const BY_FOCUS = {
  gates: {
    'a budget allows one no too many': ['machine/views/budgets.ts', 'budget.max - spent)', 'budget.max - spent + 1)'],
    'a no voids only its target and its gate': [
      'machine/decide/refusal.ts',
      'touchedFrom(state, steps, gate);',
      '[...steps, gate];',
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
      'same(lastYes.subject, subjectOf(state, node, asked))',
      'true',
    ],
    "a hold ignores its rule's quorum": ['machine/decide/holds.ts', 'quorum > 1 ? quorum : undefined', 'undefined'],
    'any yes is strong enough for a rule': ['machine/decide/rules.ts', 'if (!asksForStrength(rule))', 'if (true)'],
    'a hold does not hold': ['machine/decide/holds.ts', 'first === undefined', 'true'],
    "a hold's yes outlives a kickback": [
      'machine/fold/rounds.ts',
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
    'retry goes past a no': [
      'machine/fold/run.ts',
      'const isOver = endsForGood(event);',
      "const isOver = event.type !== 'run-failed';",
    ],
    'findings are never closed': ['machine/fold/nodes.ts', 'refusal.open = false', 'refusal.open = true'],
    'a late note is lost when its gate decides': [
      'machine/views/execution.ts',
      'isLate && seq > passedStartSeq',
      'false',
    ],
    'a back-off is not waited for': [
      'machine/fold/readiness.ts',
      'isPending && current.retryAt !== undefined',
      'false',
    ],
    'a late handler reads newer outputs': ['machine/views/values.ts', 'result.seq <= seq', 'true'],
    'the key changes with the attempt': [
      'engine/handlers/context.ts',
      'runId, label, round,',
      'runId, label, round, attempt,',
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
  },
  scopes: {
    "an answer goes to another item's request": [
      'machine/decide/answer.ts',
      'const request = findRequest(state, requestId);',
      'const meant = findRequest(state, requestId); const request = [...state.open].find(({ node }) => state.open.has(meant) && node.label === meant.node.label) ?? meant; requestId = request.opened.requestId;',
    ],
    "a subject has another item's value": [
      'machine/lookup.ts',
      '? from.within.value :',
      '? from.within.scope.listed[0]?.value :',
    ],
    'an item goes by its position': [
      'machine/fold/scopes.ts',
      'listItem(state, scope, key, value)',
      'listItem(state, scope, key, [...list.values()][[...scope.items.keys()].indexOf(key)] ?? value)',
    ],
    'an idempotency key goes by position': [
      'engine/handlers/context.ts',
      '[{ item }]',
      '[execution.node.within.scope.listed.indexOf(execution.node.within)]',
    ],
    'a yes in an item outlives a new list': [
      'machine/fold/rounds.ts',
      '.filter(isTouched)',
      '.filter((node) => isTouched(node) && !(node.within && node.lastYes && nodes.includes(node.within.scope.node)))',
    ],
    'a no redoes items that it did not pick': ['machine/decide/refusal.ts', 'picked?.has(item) ?? true', 'true'],
    'concurrency is not kept': ['machine/decide/schedule.ts', ' - scope.running', ''],
  },
  budgets: {
    'a new list refills the budgets of its items': [
      'machine/fold/scopes.ts',
      'listItem(state, scope, key, value)',
      'for (const node of membersOf(state, listItem(state, scope, key, value))) node.kickbacksSent = node.kickbacksReceived = 0',
    ],
  },
  callbacks: {
    'a message is used twice': ['machine/fold/nodes.ts', 'node.mailbox?.unused.delete(event.message)', '{}'],
  },
  declines: {
    'a declined item is not undone': [
      'machine/fold/scopes.ts',
      "stopNodes(state, membersOf(state, within), 'declined');",
      'stopNodes(state, membersOf(state, within), undefined);',
    ],
    'a round is undone twice': ['machine/views/undos.ts', ' && !current.isUndone', ''],
  },
  waits: {
    'a message passes a later round': ['machine/decide/waits.ts', 'seq < voidedSeq', 'false'],
    'a repeated id is taken again': ['machine/decide/waits.ts', 'if (earlier) return true;', ''],
    'an early message is lost': [
      'machine/decide/waits.ts',
      'if (terms.until === undefined) takeMessage(turn, node);',
      'if (terms.until === undefined) return;',
    ],
    'a wait ends early': ['machine/fold/waits.ts', 'Date.parse(due)', 'Date.parse(due) - 100'],
  },
  endings: {
    'a voided round is not undone': ['machine/fold/rounds.ts', 'if (isUndoable(plan, node))', 'if (false)'],
    'undos run in any order': ['machine/fold/readiness.ts', ' && undoes.node.blockers === 1', ''],
    'a crash counts as an undo': [
      'machine/decide/outcomes.ts',
      "'undo-interrupted' : 'node-interrupted', ...placeOf(node), crashed",
      "'undo-passed' : 'node-interrupted', ...placeOf(node), crashed: node.undoes ? undefined : crashed",
    ],
    'an undo goes past the point of no return': ['machine/views/undos.ts', '!spared?.has(node)', 'true'],
    'an undo does not wait for a step in doubt': ['machine/fold/readiness.ts', ' || mayTakeEffect', ''],
    'a finally step does not wait for the undos': ['machine/fold/run.ts', 'state.unsettledCount > 0 || ', ''],
    'a finally step runs for any ending': ['machine/views/undos.ts', 'endingsOf(step)?.includes(status)', 'true'],
    'onFailure is ignored': ['machine/decide/ending.ts', "plan.manifest.onFailure === 'end'", 'false'],
    'abandon does not log the undos that it skips': ['machine/decide/ending.ts', 'undos: placesOf(undos),', ''],
  },
  agents: {
    'a key is taken again with other arguments': [
      'machine/decide/calls.ts',
      'known.made.givenDigest === givenDigest',
      'true',
    ],
    'a replay does not compare arguments': [
      'engine/handlers/journal.ts',
      ' && known.made.givenDigest === givenDigest',
      '',
    ],
    'a yes in a call outlives its caller': [
      'machine/fold/rounds.ts',
      '...voidedWith(state, nodes)',
      '...voidedWith(state, nodes).filter((node) => !node.lastYes)',
    ],
    'a yes before the agent speaks for its calls': [
      'machine/decide/rules.ts',
      'graph.isYesFor(label, node.label)',
      'true',
    ],
    'a tool allows one call too many': [
      'machine/decide/calls.ts',
      'spent < declared.maxCalls',
      'spent <= declared.maxCalls',
    ],
    'a kickback refills maxCalls': [
      'machine/fold/calls.ts',
      'scope.listed = [...facts];',
      'scope.listed = [...facts]; toolOf(scope).spent = 0;',
    ],
    'a fact is paid again': ['machine/decide/calls.ts', '!fact && scope.tool.spent', 'scope.tool.spent'],
    'an approval is waived after a fact': ['machine/decide/schedule.ts', '&& followsFact(node)', '&& false'],
    'a round begins before its facts have ended': ['machine/fold/readiness.ts', 'node.tools.every(hasSettled)', 'true'],
    'a step passes with a call open': [
      'machine/decide/outcomes.ts',
      'outcome.hasOpenCalls || hasOpenCalls(node)',
      'false',
    ],
    'a call goes on while another is in doubt': ['machine/fold/readiness.ts', 'tool.doubts.size > 0 || ', ''],
    'a stored once is worked out again': [
      'engine/handlers/journal.ts',
      'stored && stored.seq < this.#execution.execution',
      'false',
    ],
    'a once outlives its round': [
      'machine/fold/rounds.ts',
      'node.current = newRound();',
      'node.current = { ...newRound(), onces: node.current.onces };',
    ],
    'a handler that was let go is still answered': [
      'engine/handlers/journal.ts',
      'if (this.#isClosed) return;\n      this.#once(',
      'if (this.#isClosed) return resolve({});\n      this.#once(',
    ],
    'a handler that was let go is never called again': [
      'machine/fold/calls.ts',
      "caller.current.isLetGo && caller.status === 'waiting'",
      'false',
    ],
  },
  people: {
    'within is not checked': ['machine/views/permission.ts', 'return isApprover(within, person) ||', 'return true ||'],
    'delegable is not checked': ['machine/views/permission.ts', 'seat && isApprover(delegable, person)', 'seat'],
    'an empty list is anyone': [
      'machine/views/approvers.ts',
      "return nobody('is empty')",
      'return { approvers: undefined }',
    ],
    'a missing list is everyone within': [
      'machine/views/approvers.ts',
      "return nobody('is missing')",
      'return { approvers: within }',
    ],
    'all is met by one yes': [
      'machine/decide/asking.ts',
      'rest.quorum && quorumOf(rest)',
      "rest.quorum === 'all' ? 1 : rest.quorum",
    ],
    'an approver keeps a seat that was handed on': [
      'machine/views/permission.ts',
      "? 'delegated' : undefined",
      '? undefined : undefined',
    ],
    'one person may hold two seats': [
      'machine/decide/delegation.ts',
      'other !== undefined && isSameName(holderOf(view, other), to)',
      'false',
    ],
    'a seat that has voted may be handed on': ['machine/decide/delegation.ts', 'isSameName(onBehalfOf, seat)', 'false'],
    'a seat may go to the barred': ['machine/decide/delegation.ts', 'includesName(barred, to)', 'false'],
    'anyone may recall': [
      'machine/views/permission.ts',
      'request.recall === true && isStarter(request, person)',
      'request.recall === true',
    ],
    'a reminder comes early': [
      'machine/fold/requests.ts',
      'return declared.remindMs;',
      'return declared.remindMs / 2;',
    ],
  },
  exclusive: {
    'a run does not wait for its key': [
      'engine/log/replica.ts',
      'this.#tail?.queueHead === this.runId',
      'this.#tail?.queueHead',
    ],
    'a run that can be retried gives up its key': [
      'machine/views/listing.ts',
      'state.end?.isOver === true',
      'state.end !== undefined',
    ],
  },
};

export const MUTATIONS = Object.fromEntries(
  Object.entries(BY_FOCUS).flatMap(([focus, faults]) =>
    Object.entries(faults).map(([name, [file, before, after]]) => [name, { focus, file, before, after }]),
  ),
);
