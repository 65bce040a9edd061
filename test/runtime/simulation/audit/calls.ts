import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { idOf, personOf } from './reading.js';

// Holds a run with tools to the design. It follows calls, and of the nodes around them only what bears on calls.

class Ledger {
  calls = [];
  requests = new Map();
  /** By label, what has passed outside the tools and counts now. */
  outside = new Map();
  /** The start of the agent's handler, while that counts. */
  running = undefined;
  hasFailed = false;
  /** Whether anything has failed since the last retry. */
  mayFail = false;

  constructor(runId, manifests, witness) {
    Object.assign(this, { runId, manifests, witness });
  }

  declared = (label) => this.manifest.nodes.find((node) => node.label === label);

  pin(fingerprint) {
    this.manifest = this.manifests.find((manifest) => manifest.fingerprint === fingerprint);
  }

  standing = (tool) => this.calls.filter((call) => !call.isVoid && (!tool || call.label === tool));
  facts = (tool) => this.standing(tool).filter(({ isFact }) => isFact);

  /** The call that an event of a node in a tool belongs to. */
  callOf({ label, item }) {
    return item === undefined
      ? undefined
      : this.standing(this.declared(label)?.scope ?? label).find((call) => call.item === item);
  }

  ancestors = (label) => this.declared(label).needs.flatMap((need) => [need, ...this.ancestors(need)]);

  voidOutside(labels) {
    if (labels.includes('agent')) {
      for (const call of this.standing().filter(({ isFact }) => !isFact))
        Object.assign(call, call.hasActed ? { isFact: true, outside: new Map(this.outside) } : { isVoid: true });
      Object.assign(this, { running: undefined, hasFailed: false });
    }
    for (const label of labels) this.outside.delete(label);
  }
}

const followsFact = (ledger, call) => !call.isFact && ledger.facts(call.label).length > 0;

function made(ledger, event) {
  const { label, key, round, input, status } = event;
  const { running, witness, runId } = ledger;
  assert(running?.round === round, 'a handler that does not count made a call');
  const tries = witness.toolCalls.filter(
    (tried) => tried.by.runId === runId && tried.by.round === round && tried.tool === label && tried.key === key,
  );
  assert(
    tries.some((tried) => !tried.isLate && (!input || isDeepStrictEqual(tried.input, input))),
    'no handler that counts made this call',
  );
  const earlier = ledger.calls.filter((call) => call.label === label);
  assert(!earlier.some((call) => call.round === round && call.key === key), 'a key named two calls');
  const spent = earlier.filter((call) => call.item !== undefined || call.status === 'invalid').length;
  const { maxCalls } = ledger.declared(label);
  if (status === 'exhausted') assert(spent >= maxCalls, 'there were calls left');
  else if (status !== 'repeated') assert(spent < maxCalls, 'maxCalls was overspent');
  const facts = ledger.facts(label);
  assert(!facts.some((fact) => isDeepStrictEqual(fact.input, input)), 'a payment was repeated');
  assert(!input || !ledger.callOf(event), 'two calls shared an item');
  const fact = facts.find(({ item }) => item === event.fact);
  const result = status && (fact?.result ?? { status, note: event.note });
  ledger.calls.push({ ...event, input: input ?? fact?.input, result, done: new Map(), doubts: new Set() });
}

/** A node begins only in an open call, after all before it there. */
function reached(ledger, event) {
  const call = ledger.callOf(event);
  assert(call && !call.result && !call.declined, 'its call is not open');
  for (const label of ledger.ancestors(event.label))
    assert(call.done.has(label), `it went past "${label}" without a yes or a result in its own call`);
  assert(!ledger.hasFailed, 'a call of a step that had failed went on');
  assert(!ledger.standing(call.label).some(({ doubts }) => doubts.size > 0), 'it went on while a call was in doubt');
  return call;
}

function started(ledger, event) {
  const { label, item, round } = event;
  if (label === 'agent') {
    assert(!ledger.facts().some(({ result }) => !result), 'a round began before its facts had ended');
    Object.assign(ledger, { running: event, hasFailed: false });
  }
  if (item === undefined) return;
  const call = reached(ledger, event);
  const hasYes = call.isAuthorised || ledger.ancestors(label).some((earlier) => call.done.get(earlier)?.people);
  if (ledger.manifest.rules.some(({ guards }) => guards.includes(label)) && call.input.size > 1)
    assert(hasYes, 'a guarded step started without a yes in its own call');
  call.hasActed ||= ledger.declared(label).irreversible;
  const isIt = (seen) => seen.runId === ledger.runId && seen.id === idOf(event) && seen.round === round;
  for (const seen of ledger.witness.calls.filter(isIt))
    assert.deepEqual(seen.item, call.input, 'a step got other arguments than its call had');
}

function passed(ledger, event) {
  const { label, item, output, requestId } = event;
  const request = ledger.requests.get(requestId);
  const result = { output, people: request?.people };
  if (item === undefined) ledger.outside.set(label, result);
  if (label === 'agent') {
    assert(ledger.running, 'a handler that does not count passed its step');
    assert(!ledger.standing().some((call) => !call.result), 'it passed with a call open');
    assert(!ledger.witness.void.includes(output.stamp), 'it passed with what a handler that was let go returned');
    ledger.running = undefined;
  }
  const call = ledger.callOf(event);
  if (!call) return;
  if (request) {
    assert.deepEqual(request.call.input, call.input, 'a yes was spent on other arguments');
    assert(request.call === call || (event.kept && !followsFact(ledger, call)), "it passed on another call's yes");
    const { distinctFrom = [] } = ledger.declared(label);
    const barred = distinctFrom.flatMap((gate) => (call.outside ?? ledger.outside).get(gate)?.people ?? []);
    assert(!request.people.some((name) => barred.includes(name)), 'it passed on the yes of someone barred');
  }
  call.done.set(label, result);
  call.doubts.delete(label);
}

function stopped(ledger, { label }) {
  if (label === 'agent') ledger.running = undefined;
}

const CHECKS = {
  'run-started': (ledger, { fingerprint }) => ledger.pin(fingerprint),
  'call-started': made,
  'call-skipped': made,
  'node-started': started,
  'node-resumed': started,
  'node-passed': passed,
  'node-let-go': stopped,
  'node-suspended': stopped,
  'node-interrupted': stopped,
  'node-skipped': (ledger, event) => event.item && reached(ledger, event).done.set(event.label, {}),
  'node-resolved': (ledger, event) => ledger.callOf(event)?.doubts.delete(event.label),
  'item-declined': (ledger, event) => Object.assign(ledger.callOf(event), { declined: event }),
  'undo-failed': (ledger) => Object.assign(ledger, { mayFail: true }),
  'run-failed': (ledger, { failure, final }) => assert(failure || final || ledger.mayFail, 'it failed for no reason'),

  'run-retried'(ledger, { labels }) {
    ledger.mayFail = false;
    if (labels.includes('agent')) ledger.hasFailed = false;
  },

  'node-failed'(ledger, event) {
    const { label, retryAt, noEffect, code } = event;
    ledger.mayFail ||= !retryAt;
    if (label === 'agent') Object.assign(ledger, { running: undefined, hasFailed: !retryAt });
    if (!ledger.declared(label)?.irreversible || code === 'artifact-changed') return;
    ledger.callOf(event)?.doubts[noEffect ? 'delete' : 'add'](label);
  },

  'approval-waived'(ledger, event) {
    if (event.item === undefined) return;
    const call = reached(ledger, event);
    assert(!followsFact(ledger, call), 'a payment after a kickback was not asked for');
    const { lte = Infinity } = ledger.declared(event.label).waiveWhen['item.size'] ?? {};
    assert(call.input.size <= lte, 'its condition was misread');
    call.done.set(event.label, {});
  },

  'request-opened'(ledger, event) {
    ledger.requests.set(event.requestId, { ...event, call: ledger.callOf(event), people: [] });
  },

  'request-answered'(ledger, { requestId, by, note, approved, rules }) {
    const { call, people, kind } = ledger.requests.get(requestId);
    if (approved) people.push(personOf(by));
    if (!call || kind === 'suspend') return;
    const { shown } = ledger.witness.answers.find(({ given }) => given.note === note);
    assert(!call.isVoid, 'the request of a call outlived it');
    assert.deepEqual([shown.tool, shown.subject.item], [call.label, call.input], 'they were shown other arguments');
    call.isAuthorised ||= rules?.length > 0;
  },

  'call-ended'(ledger, event) {
    const call = ledger.callOf(event);
    const members = ledger.manifest.nodes.filter(({ scope }) => scope === event.label).map(({ label }) => label);
    assert(!call.result && call.doubts.size === 0, 'it ended twice, or in doubt');
    assert(call.declined || members.every((label) => call.done.has(label)), 'it ended before its steps');
    const outputs = [...call.done].flatMap(([label, { output }]) => (output === undefined ? [] : [[label, output]]));
    call.result = call.declined
      ? { status: 'declined', by: call.declined.by, note: call.declined.note }
      : { status: 'passed', outputs: Object.fromEntries(outputs) };
  },

  kickback(ledger, event) {
    const call = ledger.callOf(event);
    if (call) for (const label of event.voided) call.done.delete(label);
    else ledger.voidOutside(event.voided);
    if (!call && ledger.facts().some(({ result }) => !result)) ledger.witness.count('kickback past an open fact');
  },

  'run-migrated'(ledger, { fingerprint, voided, voidedInItems = [] }) {
    if (voided.includes('agent'))
      assert(!ledger.standing().some(({ hasActed, isFact }) => hasActed && !isFact), 'a payment was migrated away');
    for (const place of voidedInItems) {
      const call = ledger.callOf(place);
      call.done.delete(place.label);
      if (call.declined?.label === place.label) call.declined = undefined;
    }
    ledger.voidOutside(voided);
    ledger.pin(fingerprint);
  },
};

export function auditCalls(run, log, manifests, witness) {
  const ledger = new Ledger(run.id, manifests, witness);
  for (const event of log) {
    try {
      CHECKS[event.type]?.(ledger, event);
    } catch (error) {
      throw Object.assign(error, { message: `${error.message}\n  at ${run.id} ${JSON.stringify(event)}` });
    }
    witness.countEvent(event);
  }
  assert(['passed', 'failed', 'declined', 'cancelled'].includes(run.status), 'the run was left stuck');
  checkResults(ledger);
}

/** What a handler is told of a call is the result of that call, with those arguments. */
function checkResults({ calls, runId, witness }) {
  for (const { by, tool, key, input, result, wasToldLate } of witness.toolCalls) {
    if (by.runId !== runId || !result) continue;
    const call = calls.find((made) => made.label === tool && made.key === key && made.round === by.round);
    const name = `call ${key} of "${tool}" in round ${by.round} of ${runId}`;
    assert(!wasToldLate, `${name} settled for a handler that had been let go`);
    assert.deepEqual(result, call?.result, `${name} gave another result than the log has`);
    assert.deepEqual(input, call.input ?? input, `${name} gave the result of other arguments`);
  }
}
