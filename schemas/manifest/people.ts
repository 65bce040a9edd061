/** Who may answer: names, and `@group`s. Without a list, anyone who can reach the engine may. */
export type Approvers = readonly string[] | undefined;

/** Names and groups that are read from a path when a request opens. Only those who also match `within` may answer. */
export interface ComputedApprovers {
  readonly from: string;
  readonly within: readonly string[];
}

/** Approvers that need no value of the run. `'anyone'` is written as no list at all. */
export type FixedApprovers = Approvers | 'starter';

/** As a manifest has them. */
export type DeclaredApprovers = FixedApprovers | ComputedApprovers;

export function isComputed(declared: DeclaredApprovers): declared is ComputedApprovers {
  return typeof declared === 'object' && 'from' in declared;
}

/** The most that is known before a run: everyone who could come to be an approver. */
export function boundOf(declared: DeclaredApprovers): FixedApprovers {
  return isComputed(declared) ? declared.within : declared;
}

/** Who may answer in a run that this person started. With nobody as the starter, nobody is that approver. */
export function resolveApprovers(declared: FixedApprovers, starter: string | undefined): string[] | undefined {
  if (declared === 'starter') return starter === undefined ? [] : [starter];
  return declared && [...declared];
}

/** Equal for two declarations that let the same people answer. */
export function approversKey(declared: DeclaredApprovers): DeclaredApprovers {
  const keys = (names: readonly string[]): string[] => [...new Set(names.map(nameKey))].sort();
  if (isComputed(declared)) return { from: declared.from, within: keys(declared.within) };
  return declared === 'starter' ? declared : declared && keys(declared);
}

/** Who may answer under the second declaration and could not under the first. Nobody knows who is in a group. */
export function newcomers(before: DeclaredApprovers, after: DeclaredApprovers): string[] {
  if (before === undefined || before === after) return [];
  if (after === undefined) return ['anyone'];
  if (after === 'starter') return ['the starter'];
  const isSameList = isComputed(before) && isComputed(after) && before.from === after.from;
  const sure = isComputed(before) ? (isSameList ? before.within : []) : before === 'starter' ? [] : before;
  return (isComputed(after) ? after.within : after).filter((name) => !includesName(sure, name));
}

/** The yeses that an approval is sure to need. With `'all'` and a list that is read from a path, that is one. */
export function quorumOf({
  quorum = 1,
  approvers,
}: {
  quorum?: number | 'all';
  approvers?: DeclaredApprovers;
}): number {
  if (quorum !== 'all') return quorum;
  return Array.isArray(approvers) ? new Set(approvers.map(nameKey)).size : 1;
}

/** A person, with the groups that the host vouches for. */
export interface Person {
  by: string;
  groups?: readonly string[] | undefined;
}

/** The form in which names are compared: case, spacing, width and invisible characters make no second person. */
export function nameKey(name: string): string {
  if (/^[!-~]*$/.test(name)) return name.toLowerCase();
  return name
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .normalize('NFKC')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('i\u0307', 'i')
    .normalize('NFKC')
    .replace(/[\s\u2800]+/g, ' ')
    .trim();
}

export function isGroup(approver: string): boolean {
  return nameKey(approver).startsWith('@');
}

export function isSameName(one: string, other: string): boolean {
  return nameKey(one) === nameKey(other);
}

export function includesName(names: readonly string[], name: string): boolean {
  const key = nameKey(name);
  return names.some((other) => nameKey(other) === key);
}

/** The key of a group that a person is in, which may come with or without its `@`. */
export function groupKey(group: string): string {
  return nameKey(isGroup(group) ? group : `@${nameKey(group)}`);
}

/** The keys under which a list of approvers can name this person. A name never stands for a group. */
export function keysOf({ by, groups = [] }: Person): string[] {
  const groupKeys = groups.map(groupKey);
  return isGroup(by) ? groupKeys : [nameKey(by), ...groupKeys];
}

export function isApprover(approvers: Approvers, person: Person): boolean {
  if (approvers === undefined) return true;
  const keys = new Set(keysOf(person));
  return approvers.some((approver) => keys.has(nameKey(approver)));
}

/** Those of a list who might also match `within`. Nobody knows who is in a group. */
export function narrowTo(approvers: readonly string[], within: readonly string[]): string[] {
  if (within.some(isGroup)) return [...approvers];
  return approvers.some(isGroup) ? [...within] : approvers.filter((name) => includesName(within, name));
}

/** How many different people could say yes. Nobody knows the size of a group, so one always suffices. */
export function countEligible(approvers: Approvers, barred: readonly string[] = []): number {
  if (approvers === undefined || approvers.some(isGroup)) return Number.POSITIVE_INFINITY;
  return new Set(approvers.filter((name) => !includesName(barred, name)).map(nameKey)).size;
}

interface Deadlines {
  escalate?: { afterMs: number; to: readonly string[] };
  timeoutMs?: number;
}

/** Those whom an escalation adds. It adds nobody unless it comes before the deadline. */
export function escalatedTo({ escalate, timeoutMs = Number.POSITIVE_INFINITY }: Deadlines): readonly string[] {
  return escalate && escalate.afterMs < timeoutMs ? escalate.to : [];
}

/** Everyone who gets a chance to answer a request. */
export function eventualApprovers(request: Deadlines & { approvers?: Approvers }): Approvers {
  return request.approvers && [...request.approvers, ...escalatedTo(request)];
}
