import type { Request } from '../../schemas/run/views.js';
import { isJsonObject, type Json, same } from '../../schemas/values/json.js';

/** What the subject of each kind of request is: values by label, or whatever the step passed to `suspend`. */
export const SUBJECTS: Record<Request['kind'], 'by label' | 'detail'> = {
  approval: 'by label',
  hold: 'by label',
  budget: 'by label',
  suspend: 'detail',
};

/** The parts of a subject that have anything to read, by label. */
export function partsOf(kind: Request['kind'], subject: Json): Map<string, Json> {
  const parts =
    SUBJECTS[kind] === 'by label' && isJsonObject(subject) ? subject : subject === null ? {} : { detail: subject };
  return new Map(Object.entries(parts).filter(([name, value]) => name !== 'input' || !same(value, {})));
}

/** What stands above one part of a subject. */
export function partTitle({ tool }: Pick<Request, 'tool'>, name: string): string {
  return name === 'item' && tool !== undefined ? `arguments of ${tool}` : name;
}
