import type { Request } from '../../schemas/run/views.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { isJsonObject, type Json } from '../../schemas/values/json.js';
import { fileName } from './files.js';
import { partsOf } from './subject-parts.js';

// Picks the few values of a subject by which a row is told from the others that ask the same question.

export interface TellingValue {
  /** From the top of the subject. */
  path: string;
  name: string;
  text: string;
  isNumber: boolean;
  /** It is of one entry of a list, and so says little of the whole. */
  isInList: boolean;
}

const MOST_SHOWN = 4;
const MOST_VISITED = 200;
const MOST_CHARACTERS = 60;

/**
 * By the id of the request. Values in which the rows of a question differ are picked first, then those outside lists,
 * and numbers before text. The first text leads them, since it tends to say what the numbers are of.
 */
export function tellingValues(requests: readonly Request[]): Map<string, TellingValue[]> {
  const picked = new Map<string, TellingValue[]>();
  for (const alike of groupBy(requests, ({ workflow, label }) => `${label} ${workflow}`)) {
    const values = new Map(alike.map((request) => [request.id, valuesOf(request)]));
    const atPaths = groupBy([...values.values()].flat(), ({ path }) => path);
    const shared = atPaths.filter((all) => all.length === values.size && all.every(({ text }) => text === all[0].text));
    const common = new Set(shared.map(([{ path }]) => path));
    const tier = ({ path, isInList }: TellingValue): number => (common.has(path) ? 2 : 0) + (isInList ? 1 : 0);
    for (const [id, own] of values) {
      const title = own.toSorted((one, other) => tier(one) - tier(other)).find(({ isNumber }) => !isNumber);
      const rank = (value: TellingValue): number => 3 * tier(value) + (value === title ? 0 : value.isNumber ? 1 : 2);
      const ranked = own.toSorted((one, other) => rank(one) - rank(other));
      const best = new Set(ranked.slice(0, MOST_SHOWN));
      picked.set(
        id,
        own.filter((value) => best.has(value)),
      );
    }
  }
  return picked;
}

/** The shallowest first, without the key of the item, which a row has anyway. */
function valuesOf({ kind, subject, item, artifacts }: Request): TellingValue[] {
  const values: TellingValue[] = [];
  const pending = [...partsOf(kind, subject)].map(([name, value]) => ({ path: name, name, value, isInList: false }));
  for (const { path, name, value, isInList } of pending) {
    const file = isJsonObject(value) && artifacts.find((each) => each.path === value.path);
    const text = file ? fileName(file) : textOf(value);
    if (text !== undefined) {
      if (text !== '' && text !== item)
        values.push({ path, name, text: shortened(text), isNumber: typeof value === 'number', isInList });
      continue;
    }
    for (const [key, inner] of Object.entries(value ?? {}).slice(0, Math.max(0, MOST_VISITED - pending.length)))
      pending.push({
        path: `${path}.${key}`,
        name: Array.isArray(value) ? name : key,
        value: inner,
        isInList: isInList || Array.isArray(value),
      });
  }
  return values;
}

/** Nothing for a value that has parts of its own. */
function textOf(value: Json): string | undefined {
  if (typeof value !== 'object' || value === null) return String(value ?? '');
  const start = Array.isArray(value) ? value.slice(0, MOST_CHARACTERS) : undefined;
  return start?.every((item) => typeof item !== 'object') ? start.join(', ') : undefined;
}

function shortened(text: string): string {
  const most = 4 * MOST_CHARACTERS;
  const characters = [...text.slice(0, most).replace(/\s+/g, ' ').trim()];
  const isCut = characters.length > MOST_CHARACTERS || text.length > most;
  return `${characters.slice(0, MOST_CHARACTERS).join('')}${isCut ? '…' : ''}`;
}
