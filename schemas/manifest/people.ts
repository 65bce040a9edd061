/** Who may answer: names, and `@group`s. Without a list, anyone who can reach the engine may. */
export type Approvers = readonly string[] | undefined;

/** As a manifest has them. `'anyone'` is written as no list at all. */
export type DeclaredApprovers = Approvers | 'starter';

/** Who may answer in a run that this person started. With nobody as the starter, nobody is that approver. */
export function resolveApprovers(declared: DeclaredApprovers, starter: string | undefined): string[] | undefined {
  if (declared === 'starter') return starter === undefined ? [] : [starter];
  return declared && [...declared];
}

/** Equal for two declarations that let the same people answer. */
export function approversKey(declared: DeclaredApprovers): string[] | 'starter' | undefined {
  return declared === 'starter' ? declared : declared && [...new Set(declared.map(nameKey))].sort();
}

/** Who may answer under the second declaration and could not under the first. Nobody knows who is in a group. */
export function newcomers(before: DeclaredApprovers, after: DeclaredApprovers): string[] {
  if (before === undefined || before === after) return [];
  if (after === undefined) return ['anyone'];
  if (after === 'starter') return ['the starter'];
  return after.filter((name) => before === 'starter' || !includesName(before, name));
}

/** A person, with the groups that the host vouches for. */
export interface Person {
  by: string;
  groups?: readonly string[];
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
