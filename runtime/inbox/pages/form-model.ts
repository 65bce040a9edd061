import type { Request } from '../../../schemas/run/views.js';
import type { Json } from '../../../schemas/values/json.js';
import { child } from '../../../schemas/values/json.js';
import { type Field, fieldOf, fieldsOf, typedValue } from '../../presentation/form-fields.js';
import type { AnswerBody } from '../api/contract.js';
import { HttpError } from '../http-error.js';

/** A field as a page asks for it. */
export interface Control extends Field {
  /** Its name in the posted form, and its id. */
  key: string;
  /** How the engine's errors name it. */
  path: string;
  /** Every object around it must be given. */
  isReached: boolean;
  /** For an object. */
  members?: Control[];
  /** What may be picked: one of these, or for a list any of them. */
  options?: Json[];
  /** For a list of words or numbers, which is typed one to a line. */
  item?: Field;
}

/** The form of an approval, or the value of a reply. */
export function controlOf({ kind, form }: Request): Control | undefined {
  const name = kind === 'suspend' ? 'value' : 'form';
  return form && control(fieldOf(name, form, child(form, 'default') === undefined), name, name, true);
}

function control(field: Field, key: string, path: string, isReached: boolean): Control {
  const { schema, type, choices } = field;
  const members = fieldsOf(schema)?.map((member) =>
    control(
      member,
      `${key}.${encodeURIComponent(member.name).replaceAll('.', '%2E')}`,
      `${path}.${member.name}`,
      isReached && isDemanded(field),
    ),
  );
  const item = type === 'array' ? fieldOf('', child(schema, 'items'), true) : undefined;
  return {
    ...field,
    key,
    path,
    isReached,
    members,
    item: item && isPlain(item) ? item : undefined,
    options: choices ?? item?.choices ?? (type === 'boolean' ? [true, false] : undefined),
  };
}

export function isPlain({ type }: Field): boolean {
  return type === 'string' || type === 'number' || type === 'integer';
}

/** Whether a blank will not do. */
export function isDemanded({ required, nullable }: Field): boolean {
  return required && !nullable;
}

/** The answer that a submitted form stands for. The engine judges whether it fits. */
export function answerOf(request: Request, posted: URLSearchParams): AnswerBody {
  const root = controlOf(request);
  const filled = root && readControl(root, posted);
  if (request.kind === 'suspend') return { value: filled };
  const [decision, note] = [posted.get('decision'), posted.get('note') ?? undefined];
  if (decision === 'approve') return { approved: true, note, form: filled };
  if (decision === 'refuse') return { approved: false, note, target: posted.get('target') ?? undefined };
  throw new HttpError(422, 'answer-invalid', 'the form says neither yes nor no');
}

function readControl(control: Control, posted: URLSearchParams): Json | undefined {
  const { key, members, options, item, type, required, nullable, isReached } = control;
  const texts = posted.getAll(key).filter((text) => text.trim() !== '');
  if (!isTouched(control, posted)) {
    if (!required || !isReached) return undefined;
    if (nullable) return null;
  }
  if (members) {
    const entries = members.map((member) => [member.name, readControl({ ...member, isReached: true }, posted)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (item && !options) {
    const lines = texts.flatMap((text) => text.split('\n')).filter((line) => line.trim() !== '');
    return lines.map((line) => typedValue(line.trim(), item));
  }
  const values = texts.map((text) =>
    options
      ? (options.find((option) => JSON.stringify(option) === text) ?? typedValue(text, control))
      : typedValue(text, { ...control, nullable: false }),
  );
  return options && type === 'array' ? values : values[0];
}

export function isTouched({ key, members = [] }: Control, posted: URLSearchParams): boolean {
  return posted.getAll(key).some((text) => text.trim() !== '') || members.some((member) => isTouched(member, posted));
}
