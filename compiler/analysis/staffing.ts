import type { ApprovalNode } from '../../schemas/manifest/manifest.js';
import { conditionOf } from '../../schemas/manifest/nodes.js';
import { boundOf, escalatedTo, isComputed, isGroup, nameKey, quorumOf } from '../../schemas/manifest/people.js';
import type { Model } from '../../schemas/solver/model.js';
import { findScenario, type Scenario } from '../../schemas/solver/scenario.js';
import { isApproval } from './kinds.js';

/** Approvals that one run can all ask, and that their approvers cannot all grant. */
export interface Deadlock {
  gate: ApprovalNode;
  /** How many different people could say yes to it. */
  people: number;
  /** Those that take the people it needs; empty when it cannot make its quorum even alone. */
  others: ApprovalNode[];
  scenario: Scenario;
}

/** This is list colouring, which is NP-hard. Past these limits a gate counts as answerable: the engine checks again. */
const LIMITS = { approvals: 24, seats: 200, effort: 200_000, waivers: 4 };

/** An approval with a closed list of approvers, and those with which it may share no yes. */
interface ApproverPool {
  gate: ApprovalNode;
  people: ReadonlySet<string>;
  quorum: number;
  apart: Set<ApproverPool>;
}

/** Stands for whoever starts the run. It has capitals, so it is the key of no name. */
const STARTER = 'STARTER';

/**
 * The different people who could ever say yes, or undefined if there is no telling how many. The starter counts as a
 * person whom no list names, which is the best case: a shortage found with it is a shortage in every run.
 * `delegable` adds nobody: a request opens only if enough of its own approvers may answer.
 */
export function candidatesOf(gate: ApprovalNode): Set<string> | undefined {
  const { excludeStarter } = gate;
  const approvers = boundOf(gate.approvers);
  if (approvers === undefined) return undefined;
  const names = [...(approvers === 'starter' ? [] : approvers), ...escalatedTo(gate)];
  if (names.some(isGroup)) return undefined;
  return new Set([...(approvers === 'starter' && !excludeStarter ? [STARTER] : []), ...names.map(nameKey)]);
}

export function findDeadlocks(model: Model): Deadlock[] {
  const pools = new Map<string, ApproverPool>();
  const deadlocks: Deadlock[] = [];
  for (const gate of model.graph.sorted.filter(isApproval)) {
    const people = candidatesOf(gate);
    if (people === undefined) continue;
    const apart = new Set(gate.distinctFrom?.flatMap((label) => pools.get(label) ?? []));
    const pool = { gate, people, quorum: quorumOf(gate), apart };
    for (const other of apart) other.apart.add(pool);
    const deadlock = isRoomy(pool, apart) ? undefined : findDeadlock(model, pool, linkedTo(pool), LIMITS.waivers);
    if (deadlock) {
      // Leaving it out keeps later approvals from being blamed for the same shortage.
      for (const other of apart) other.apart.delete(pool);
      deadlocks.push(deadlock);
    } else if (isComputed(gate.approvers) && gate.delegable) {
      // Its yes may come from the seat of someone outside `within`, and so need use up none of these people.
      for (const other of apart) other.apart.delete(pool);
    } else pools.set(gate.label, pool);
  }
  return deadlocks;
}

function linkedTo(pool: ApproverPool): ApproverPool[] {
  const linked = new Set([pool]);
  for (const { apart } of linked) {
    for (const other of apart) {
      if (linked.size === LIMITS.approvals) break;
      linked.add(other);
    }
  }
  return [...linked].slice(1);
}

/** Whether it can make its quorum whomever these others take. */
function isRoomy({ people, quorum }: ApproverPool, others: Iterable<ApproverPool>): boolean {
  let needed = quorum;
  for (const other of others) needed += other.quorum;
  return people.size >= needed;
}

/** What is left when the roomy are taken out, which may make others roomy. Only these can be short of people. */
function tightOf(all: readonly ApproverPool[]): ApproverPool[] {
  const tight = new Set(all);
  const pending = all.toReversed();
  for (let pool = pending.pop(); pool; pool = pending.pop()) {
    if (!tight.has(pool)) continue;
    const { apart } = pool;
    // An approval from which thousands are distinct has more of those than there are here.
    const rivals = [...(apart.size < all.length ? apart : all)].filter((other) => tight.has(other) && apart.has(other));
    if (!isRoomy(pool, rivals)) continue;
    tight.delete(pool);
    pending.push(...rivals);
  }
  return [...tight];
}

function findDeadlock(model: Model, pool: ApproverPool, linked: ApproverPool[], waivers: number): Deadlock | undefined {
  const { gate } = pool;
  const people = pool.people.size;
  if (people < pool.quorum) return { gate, people, others: [], scenario: { values: [], undecided: false } };
  if (canSeat([pool, ...linked])) return undefined;
  const core = linked.reduceRight((kept, other) => {
    const fewer = without(kept, other);
    return canSeat([pool, ...fewer]) ? kept : fewer;
  }, linked);
  if (!canSeat(core)) return undefined;
  const others = core.map((other) => other.gate);
  const scenario = findScenario(model, { started: [gate, ...others] });
  if (scenario && !scenario.undecided) return { gate, people, others, scenario };
  // No run asks all of these, but a run that waives one of them may still be short of people.
  for (const waived of core.filter((other) => conditionOf(other.gate)).slice(0, waivers)) {
    const deadlock = findDeadlock(model, pool, without(linked, waived), waivers - 1);
    if (deadlock) return deadlock;
  }
  return undefined;
}

function without(pools: ApproverPool[], left: ApproverPool): ApproverPool[] {
  return pools.filter((pool) => pool !== left);
}

/** Whether people can be found for every quorum. False only when every choice has been ruled out. */
function canSeat(linked: ApproverPool[]): boolean {
  const all = tightOf(linked);
  if (all.reduce((sum, { quorum }) => sum + quorum, 0) > LIMITS.seats) return true;

  const pools = all.toSorted((left, right) => left.people.size - left.quorum - (right.people.size - right.quorum));
  const seated = new Map(pools.map((pool) => [pool, new Set<string>()]));
  const sits = (person: string, pool: ApproverPool): boolean => seated.get(pool)?.has(person) === true;
  let effort = 0;
  const fill = (index: number, choices?: string[]): boolean => {
    const pool = pools[index];
    const yeses = pool && seated.get(pool);
    if (!pool || !yeses || effort > LIMITS.effort) return true;
    if (yeses.size === pool.quorum) return fill(index + 1);
    const free =
      choices ?? [...pool.people].filter((person) => !pools.some((by) => pool.apart.has(by) && sits(person, by)));
    // Two people who are on the same lists, and sit in the same places so far, need not both be tried.
    const tried = new Set<string>();
    return free.some((person, position) => {
      effort += pools.length;
      const role = pools.map((other) => (sits(person, other) ? 2 : Number(other.people.has(person)))).join('');
      if (tried.has(role)) return false;
      tried.add(role);
      yeses.add(person);
      const filled = fill(index, free.slice(position + 1));
      yeses.delete(person);
      return filled;
    });
  };
  return fill(0);
}
