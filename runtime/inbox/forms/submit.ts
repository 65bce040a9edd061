import { isOpen, type Request } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import { type Json, same } from '../../../schemas/values/json.js';
import { parseJsonText, RoundedNumberError } from '../../../schemas/values/json-text.js';
import { type Issue, invalid } from '../../engine/values/parse.js';
import { RemandError } from '../../errors.js';
import { typedValue } from '../../presentation/form-fields.js';
import { ANSWERED_BY } from '../../presentation/terms.js';
import type { AnswerBody } from '../api/contract.js';
import { HttpError } from '../http-error.js';
import type { ViewerEngine } from '../viewer-engine.js';
import { type Control, controlOf } from './controls.js';
import { dateTimeValue } from './date-time.js';
import { Entries } from './entries.js';
import { NEEDED } from './problems.js';
import { readRoute, refuseTicks } from './route-fields.js';

/** The hidden field that says which schema a form was drawn from. */
export const DIGEST_FIELD = 'formDigest';

interface Reading {
  entries: Entries;
  /** Collects what cannot be read. */
  issues: Issue[];
  /** What the engine said about the same form just before. */
  refused: readonly Issue[];
}

/** Gives the answer that a posted form stands for. The engine judges whether it fits. */
export async function submit(engine: ViewerEngine, request: Request, posted: URLSearchParams): Promise<void> {
  // Someone who may not answer sees no form, and would otherwise be told that it has changed.
  await engine.admit(request.id, posted.get('decision') === 'refuse');
  await sendMended(
    (refused) => answerOf(request, posted, refused),
    (answer) => engine.answer(request.id, answer),
  );
}

/** Sends what a form stands for. If fields are refused that can be read another way, it is sent once more. */
export async function sendMended<Value, Result>(
  valueAfter: (refused: readonly Issue[]) => Value,
  send: (value: Value) => Promise<Result>,
): Promise<Result> {
  const value = valueAfter([]);
  try {
    return await send(value);
  } catch (thrown) {
    // Two refusals can be mended. A default may break its own field's checks, as in `z.email().default('')`, and is
    // then left out, which stores it all the same. And pasted text may have spaces around it, which are then trimmed.
    const refused = (thrown instanceof RemandError && thrown.details.issues) || [];
    const mended = valueAfter(refused);
    if (same(mended, value)) throw thrown;
    return send(mended);
  }
}

function answerOf(request: Request, posted: URLSearchParams, refused: readonly Issue[]): AnswerBody {
  if (ANSWERED_BY[request.kind] === 'reply') return { value: readForm(request, posted, refused) };
  const [decision, note] = [posted.get('decision'), posted.get('note') ?? undefined];
  if (decision === 'approve') {
    refuseTicks(posted);
    return { approved: true, note, form: readForm(request, posted, refused) };
  }
  if (decision === 'refuse') return { approved: false, note, ...readRoute(posted) };
  throw new HttpError(422, 'answer-invalid', 'the form says neither yes nor no');
}

function readForm(request: Request, posted: URLSearchParams, refused: readonly Issue[]): Json | undefined {
  const shown = posted.get(DIGEST_FIELD);
  if (isOpen(request) && shown !== null && shown !== digest(request.form)) throw formChanged();
  const root = controlOf(request);
  return root && readControl(root, posted, refused);
}

export function formChanged(): HttpError {
  return new HttpError(409, 'form-changed', 'the form has changed since it was shown: check it, and send it again');
}

export function readControl(root: Control, posted: URLSearchParams, refused: readonly Issue[]): Json | undefined {
  const reading: Reading = { entries: new Entries(posted), issues: [], refused };
  const value = read(root, reading);
  if (reading.issues.length > 0) throw invalid('answer-invalid', reading.issues);
  return value;
}

function read(control: Control, reading: Reading): Json | undefined {
  const { path, blank, fallback, initial, kind } = control;
  const wasRefused = reading.refused.some((issue) => `${issue.path}.`.startsWith(`${path}.`));
  const texts = reading.entries.textsOf(control).map((text) => (wasRefused ? withoutStraySpaces(control, text) : text));
  const isGiven = reading.entries.isGiven(control) && (kind !== 'text' || texts.some(Boolean));
  const isEmpty = !isGiven && (kind !== 'group' || blank !== undefined);
  // Left out, it would get back the default or the prefill that the person has just taken away.
  if (isEmpty && !blank && initial !== undefined) reading.issues.push({ path, message: NEEDED });
  try {
    const value = isEmpty ? blank?.value : readGiven(control, texts, reading);
    return wasRefused && same(value, fallback) ? undefined : value;
  } catch (thrown) {
    if (thrown instanceof RoundedNumberError) reading.issues.push({ path: thrown.path, message: thrown.problem });
    else if (thrown instanceof SyntaxError) reading.issues.push({ path, message: `is not JSON: ${thrown.message}` });
    else throw thrown;
    return undefined;
  }
}

function withoutStraySpaces({ kind }: Control, text: string): string {
  const trimmed = (line: string): string => line.trim();
  return kind === 'lines' ? text.split('\n').map(trimmed).join('\n') : trimmed(text);
}

function readGiven(control: Control, texts: readonly string[], reading: Reading): Json {
  const { path, initial } = control;
  const [text = ''] = texts;
  const pick = (options: readonly Json[], picked: string): Json => {
    const option = options.find((each) => JSON.stringify(each) === picked);
    return option === undefined ? picked : option;
  };
  switch (control.kind) {
    case 'group': {
      const members = control.members.map((member) => [member.name, read(member, reading)]);
      return Object.fromEntries(members.filter(([, value]) => value !== undefined));
    }
    case 'choice':
      return pick(control.options, text);
    case 'checkboxes': {
      const picked = texts.map((each) => pick(control.options, each));
      // Checkboxes have no order, so a default that was left alone keeps its own.
      return Array.isArray(initial) && same(initial.toSorted(), picked.toSorted()) ? initial : picked;
    }
    case 'lines': {
      const lines = text.split('\n').filter((line) => line.trim() !== '');
      const { item } = control;
      return item.type === 'string' ? lines : lines.map((line, at) => typedValue(line.trim(), item, `${path}.${at}`));
    }
    case 'text':
      return text;
    case 'date-time':
      return dateTimeValue(text.trim(), control);
    case 'number':
      return typedValue(text.trim(), control, path);
    case 'json': {
      // A plain word needs no quotes where text is allowed, but broken JSON must not be stored as text.
      const mayBeText = control.variants.some(({ type }) => type === 'string') && !/^\s*["[{]/.test(text);
      return mayBeText ? typedValue(text, control, path) : parseJsonText(text, path);
    }
  }
}
