import { z } from 'zod';
import type { Declared } from '../../schemas/declaration/calls.js';
import {
  type Conflict,
  conditionMalformed,
  optionsConflict,
  optionUnknown,
  valueInvalid,
} from '../diagnostics/catalogue/options.js';
import {
  argumentOf,
  keyOf,
  optionOf,
  type Path,
  type Place,
  type Problem,
  type Wording,
  within,
} from '../diagnostics/problem.js';
import { nearest } from '../diagnostics/words.js';
import { flawOf } from './condition-form.js';

/** What other tools call our options. Knowing what was meant also spares its author the errors that follow from its lack. */
const ALIASES = new Map([
  ['retry', 'retries'],
  ['maxRetries', 'retries'],
  ['dependsOn', 'needs'],
  ['after', 'needs'],
  ['if', 'when'],
  ['condition', 'when'],
  ['outputSchema', 'output'],
  ['inputSchema', 'input'],
  ['parameters', 'input'],
  ['nodes', 'steps'],
  ['prompt', 'question'],
  ['message', 'question'],
  ['onReject', 'target'],
  ['budget', 'maxKickbacks'],
  ['reviewers', 'approvers'],
  ['deadline', 'timeout'],
  ['items', 'over'],
  ['list', 'over'],
  ['limit', 'maxItems'],
  ['max', 'maxItems'],
  ['parallel', 'concurrency'],
  ['duration', 'for'],
  ['delay', 'for'],
  ['at', 'until'],
  ['event', 'message'],
  ['signal', 'message'],
  ['schema', 'message'],
  ['compensate', 'undo'],
  ['rollback', 'undo'],
  ['onError', 'onFailure'],
]);

/** Reads the arguments of one builder's call. It reports what is wrong and keeps the rest. */
export class CallReader {
  readonly call: Declared;
  /** How messages name what is being read: `step "build"`. */
  readonly owner: string;
  /** Options that were written wrongly, or that a misspelt key was meant to be. */
  readonly unread = new Set<string>();
  readonly #labels: readonly string[];
  readonly #problems: Problem[];

  constructor(call: Declared, owner: string, labels: readonly string[], problems: Problem[]) {
    this.call = call;
    this.owner = owner;
    this.#labels = labels;
    this.#problems = problems;
  }

  report(message: Wording, at: Place, related?: Problem['related']): void {
    this.#problems.push({ ...message, labels: this.#labels, at, related });
  }

  /** Reports `option` as the one at fault, and shows the option that it clashes with. */
  conflict(conflict: Conflict, option: string, other?: string): void {
    const related = other ? { at: keyOf(optionOf(this.call, other)), message: 'excluded by this' } : undefined;
    this.report(optionsConflict(this.owner, conflict), keyOf(optionOf(this.call, option)), related);
    this.unread.add(option);
  }

  /** An option that was written wrongly counts, since it has been reported already. */
  isWritten<Options>(options: Options, option: keyof Options & string): boolean {
    return options[option] !== undefined || this.unread.has(option);
  }

  /** Reports that an option is missing. */
  reportMissing(option: string, help: string): void {
    this.report(valueInvalid(this.owner, option, undefined, help), argumentOf(this.call, 0));
    this.unread.add(option);
  }

  argument<Value>(schema: z.ZodType<Value>, name: string, at: Place): Value | undefined {
    const given = this.call.arguments[at.argument];
    const { data, error } = schema.safeParse(given);
    for (const { message } of error?.issues.slice(0, 1) ?? []) {
      this.report(valueInvalid(this.owner, name, given, message), at);
      this.unread.add(name);
    }
    return data;
  }

  options<Schema extends z.ZodObject>(schema: Schema): z.output<Schema> {
    const given = this.call.arguments.at(-1) ?? {};
    const result = schema.safeParse(given);
    if (result.success) return result.data;
    const { issues } = result.error;
    const excused = new Set<string>();
    for (const issue of issues) {
      if (issue.code !== 'unrecognized_keys') continue;
      for (const key of issue.keys) excused.add(this.#unknown(schema, issue.path.map(String), key));
    }
    for (const { code, path, message } of issues) {
      const keys = path.map((key) => (typeof key === 'number' ? key : String(key)));
      if (code === 'unrecognized_keys' || excused.has(keys.join('.'))) continue;
      excused.add(keys.join('.'));
      this.#invalid(given, keys, message);
      if (keys.length === 0) for (const option of Object.keys(schema.shape)) this.unread.add(option);
    }
    const sound = Object.keys(schema.shape).filter(
      (option) => schema.shape[option].safeParse(valueAt(given, [option])).success,
    );
    return schema.parse(Object.fromEntries(sound.map((option) => [option, valueAt(given, [option])])));
  }

  /** Returns the path of the option that the key was meant to be. */
  #unknown(schema: z.ZodObject, path: readonly string[], option: string): string {
    const [outer] = path;
    const inner = outer === undefined ? schema : schema.shape[outer].unwrap();
    if (!(inner instanceof z.ZodObject)) {
      this.#invalid(this.call.arguments.at(-1), path, "expected a label or { tag: 'name' }");
      return path.join('.');
    }
    const known = Object.keys(inner.shape);
    const meant =
      known.find((name) => name === ALIASES.get(option)) ??
      nearest(option, known) ??
      known.find((name) => option.length > 3 && sharesStem(name, option));
    const owner = outer === undefined ? this.owner : `\`${outer}\` of ${this.owner}`;
    const at = keyOf(optionOf(this.call, ...path, option));
    this.report(optionUnknown({ owner, builder: outer ?? this.call.kind, option, meant, known }), at);
    this.unread.add(outer ?? meant ?? option);
    return [...path, meant ?? option].join('.');
  }

  #invalid(given: unknown, path: Path, expected: string): void {
    const [option = 'options'] = path.map(String);
    const at = within(optionOf(this.call), ...path);
    if (option === 'when' || option === 'waiveWhen') {
      if (this.unread.has(option)) return;
      const flaw = flawOf(valueAt(given, [option]));
      this.report(conditionMalformed(this.owner, option, flaw), optionOf(this.call, option, ...flaw.path));
    } else {
      const name = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
      this.report(valueInvalid(this.owner, name.slice(1) || option, valueAt(given, path), expected), at);
    }
    this.unread.add(option);
  }
}

/** `kickbacks` for `maxKickbacks`, or `timeoutMs` for `timeout`. */
function sharesStem(left: string, right: string): boolean {
  const [one, other] = [left.toLowerCase(), right.toLowerCase()];
  return one.endsWith(other) || other.startsWith(one);
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (typeof value === 'object' && value ? Reflect.get(value, key) : undefined), root);
}
