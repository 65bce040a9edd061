import { groupBy } from '../../schemas/values/group-by.js';

/** None ends in another, or two labels could give one name. */
const ROLES = [
  'Output',
  'Result',
  'Form',
  'Detail',
  'Shown',
  'Reply',
  'Upstream',
  'Context',
  'Undo',
  'Item',
  'Outputs',
  'Given',
] as const;
export type Role = (typeof ROLES)[number];

/** The names of generated types. A name never passes from one node to another, whatever is added or moved. */
export class TypeNames {
  /** Labels such as `a-b` and `a_b`, which would give one name. Neither gets it. */
  readonly #clashing: ReadonlySet<string>;
  readonly #helpers = new Set<string>();

  constructor(labels: readonly string[]) {
    this.#clashing = new Set(groupBy(labels, pascalCase).flatMap((alike) => (alike.length > 1 ? alike : [])));
  }

  of(label: string, role: Role): string {
    if (!this.#clashing.has(label)) return pascalCase(label) + role;
    return `${capitalised(label).replaceAll('-', '$')}_${role}`;
  }

  /** A new name for a part of the type `owner`. It never ends in a role, so it is no node's name. */
  helper(owner: string, part: string): string {
    const wanted = owner + (pascalCase(part) || 'Part');
    const stem = ROLES.some((role) => wanted.endsWith(role)) ? `${wanted}Part` : wanted;
    let name = stem;
    for (let copy = 2; this.#helpers.has(name); copy++) name = `${stem}${copy}`;
    this.#helpers.add(name);
    return name;
  }
}

function pascalCase(text: string): string {
  return (text.match(/[A-Za-z]+|\d+/g) ?? []).map(capitalised).join('');
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
