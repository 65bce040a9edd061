import { configure } from 'safe-stable-stringify';
import { LIMITS } from '../../../schemas/values/limits.js';
import { messageOf } from '../../errors.js';
import type { Failed } from '../../machine/index.js';
import { isStepError } from '../../step-error.js';

const STACK_CHARACTERS = 4000;
const CAUSE_CHARACTERS = 2000;
const MOST_CAUSES = 20;
/** A thrown response often carries its request, and the log is shown to people who may not see credentials. */
const SECRET_KEY = /authorization|cookie|token|secret|passw|credential|api.?key|headers/i;

const stringify = configure({ maximumDepth: 3, maximumBreadth: 20, deterministic: false });

/** What a handler threw, for the log. Never throws, whatever that was. */
export function describeThrown(thrown: unknown): Failed {
  const failed = { code: 'threw', message: withAdvice(messageOf(thrown)).slice(0, LIMITS.noteCharacters) } as const;
  try {
    const { stack, message } = Object(thrown);
    const isDescribed = typeof thrown !== 'object' || isError(thrown) || typeof message === 'string';
    const causes = [...(isDescribed && hasFields(thrown) ? [outline(thrown)] : []), ...causesOf(thrown)];
    return {
      ...failed,
      ...(!isDescribed && { message: outline(thrown) }),
      causes: causes.length > 0 ? causes : undefined,
      stack: typeof stack === 'string' ? stack.slice(0, STACK_CHARACTERS) : undefined,
      ...(isStepError(thrown) && { retry: thrown.retryMs, noEffect: thrown.noEffect }),
    };
  } catch {
    return failed;
  }
}

/** The error comes from where a function's text was sent, as by `page.evaluate`, and names nothing that the user wrote. */
function withAdvice(message: string): string {
  if (!message.includes('__name is not defined')) return message;
  return `${message} (running TypeScript directly puts "__name" into the text of functions: build the handlers with tsc and run the result, on the command line with --app)`;
}

/** Any value as a line of text, cut short and without what looks like a credential. */
export function outline(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value).slice(0, CAUSE_CHARACTERS);
  const replace = (key: string, inner: unknown): unknown =>
    SECRET_KEY.test(key)
      ? '[hidden]'
      : inner instanceof Map || inner instanceof Set
        ? [...inner]
        : isError(inner)
          ? reasonOf(inner)
          : inner;
  return (isError(value) ? reasonOf(value) : (stringify(value, replace) ?? '')).slice(0, CAUSE_CHARACTERS);
}

/** Each `cause`, and each error of an `AggregateError`, outermost first. */
function causesOf(thrown: unknown): string[] {
  const reached = new Set([thrown]);
  for (const error of reached) {
    const { cause, errors } = isError(error) ? Object(error) : {};
    for (const inner of [cause, ...(Array.isArray(errors) ? errors.slice(0, MOST_CAUSES) : [])]) {
      if (inner !== undefined && reached.size <= MOST_CAUSES) reached.add(inner);
    }
  }
  return [...reached].slice(1).map(outline);
}

function reasonOf(error: Error): string {
  const { code } = Object(error);
  const message = messageOf(error);
  return typeof code === 'string' && !message.includes(code) ? `${message} (${code})` : message;
}

function hasFields(thrown: unknown): boolean {
  return typeof thrown === 'object' && thrown !== null && !isError(thrown) && Object.keys(thrown).length > 1;
}

/** Errors of another realm are errors too. */
function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === '[object Error]';
}
