import {
  type Attributes,
  context,
  INVALID_TRACEID,
  isSpanContextValid,
  type Link,
  ROOT_CONTEXT,
  type Span,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { type EventOf, endsForGood, type RunEvent } from '../../../schemas/run/events.js';
import { RemandError } from '../../errors.js';
import { type Outcome, type RunState, statusOf } from '../../machine/index.js';
import type { ExecutionContext } from '../handlers/execution.js';

// A run outlives any trace, so each attempt is a trace of its own, with a link to the span of the call that started the
// run. The log has that span's ids. A span has labels, codes and counts, and never a value, a key, a note or a name.

const tracer = trace.getTracer('remand');

type Started = EventOf<'run-started'>;

/** A span for one call of the engine, inside whatever span its caller has. */
export function traceCall<Result>(name: 'start' | 'answer', call: (span: Span) => Promise<Result>): Promise<Result> {
  return tracer.startActiveSpan(`remand.${name}`, (span) => {
    const result = call(span);
    if (!span.isRecording()) return result;
    return result
      .catch((thrown: unknown) => {
        fail(span, thrown instanceof RemandError ? thrown.code : 'threw');
        throw thrown;
      })
      .finally(() => span.end());
  });
}

/** What a run keeps of the span that starts it. Nothing, without an SDK. */
export function traceOf(span: Span): Started['trace'] {
  const { traceId, spanId, traceFlags } = span.spanContext();
  const ids = { traceId, spanId, traceFlags };
  return isSpanContextValid(ids) ? ids : undefined;
}

/** Says which run a call was about, and for an answer which gate, once that is known. */
export function describeCall(span: Span, { started, requests }: RunState, requestId = ''): void {
  if (!span.isRecording()) return;
  span.setAttributes({ ...attributesOf(started), 'remand.label': requests.get(requestId)?.opened.label });
  if (started.trace?.spanId !== span.spanContext().spanId) span.addLinks(linksOf(started));
}

export function startAttempt({ state: { started }, label, round, attempt, undo }: ExecutionContext): Span {
  const attributes = attributesOf(started);
  Object.assign(attributes, { 'remand.label': label, 'remand.round': round, 'remand.attempt': attempt });
  return tracer.startSpan(`remand.${undo ? 'undo' : 'attempt'} ${label}`, {
    root: true,
    links: linksOf(started),
    attributes,
  });
}

/** Makes whatever spans a handler starts children of its attempt. */
export function withinSpan<Result>(span: Span, action: () => Result): Result {
  if (span.spanContext().traceId === INVALID_TRACEID) return action();
  return context.with(trace.setSpan(ROOT_CONTEXT, span), action);
}

export function endAttempt(span: Span, outcome: Outcome): void {
  if (outcome.kind === 'failed') fail(span, outcome.code);
  span.setAttribute('remand.outcome', outcome.kind).end();
}

/** One span from the start of a run to its end, made by whichever engine stores that end. */
export function traceEnd(events: readonly RunEvent[], state: RunState): void {
  const end = state.end && events.find(endsForGood);
  if (!end) return;
  const { started } = state;
  const status = statusOf(state);
  const attributes = { ...attributesOf(started), 'remand.status': status };
  const options = { root: true, links: linksOf(started), attributes, startTime: new Date(started.at) };
  const span = tracer.startSpan(`remand.run ${started.workflow}`, options);
  if (status === 'failed') fail(span, state.end?.failure?.code ?? status);
  span.end(new Date(end.at));
}

function attributesOf({ runId, workflow }: Started): Attributes {
  return { 'remand.run.id': runId, 'remand.workflow': workflow };
}

function linksOf({ trace: ids }: Started): Link[] {
  return ids ? [{ context: ids }] : [];
}

function fail(span: Span, code: string): void {
  span.setAttribute('error.type', code).setStatus({ code: SpanStatusCode.ERROR });
}
