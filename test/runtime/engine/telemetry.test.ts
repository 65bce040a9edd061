import { metrics, SpanStatusCode, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { createEngine } from '../../../runtime/index.js';
import { Folder } from '../../support/cli.js';
import { ask, flow, text, throwing } from '../../support/flows.js';
import { no, refusal, yes } from '../conformance/play.js';

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
const reader = new (class extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
})();
metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
const tracer = trace.getTracer('application');
beforeEach(() => exporter.reset());

const inSpan = (name, action) => tracer.startActiveSpan(name, (span) => action().finally(() => span.end()));
const spansNamed = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);
const traceIdOf = (span) => span.spanContext().traceId;

function open(workflow, db = ':memory:') {
  const engine = createEngine({ db, workflows: [workflow] });
  onTestFinished(() => engine.close());
  return engine;
}

function reviewed(handlers = {}) {
  const steps = [step('write', text), ask('review', { target: 'write', maxKickbacks: 1 }), step('publish')];
  return flow({ input: z.string(), steps }, { write: ({ input }) => input, ...handlers });
}

test('ten requests at once each get their own linked traces, across a pause and a restart', async () => {
  const workflow = reviewed({ publish: ({ runId }) => inSpan(`upload ${runId}`, async () => {}) });
  const db = new Folder().path('runs.db');
  const ids = Array.from({ length: 10 }, (_, index) => `r${index}`);
  const first = open(workflow, db);
  const runs = await Promise.all(ids.map((id) => inSpan(`POST ${id}`, () => first.start(workflow, 'SECRET', { id }))));
  await first.close();
  const second = open(workflow, db);
  await Promise.all(
    runs.map(({ id, requests }) =>
      inSpan(`PUT ${id}`, () =>
        second.answer(requests[0].id, yes('SECRET', { note: 'SECRET' })).then(() => second.resume(id)),
      ),
    ),
  );

  for (const id of ids) {
    const own = exporter.getFinishedSpans().filter(({ attributes }) => attributes['remand.run.id'] === id);
    const [write, start, answer, publish, run] = own;
    expect(own.map(({ name }) => name.slice('remand.'.length))).toEqual([
      'attempt write',
      'start',
      'answer',
      'attempt publish',
      'run flow',
    ]);
    expect([start, answer].map(traceIdOf)).toEqual([`POST ${id}`, `PUT ${id}`].flatMap(spansNamed).map(traceIdOf));
    for (const { links } of [write, answer, publish, run])
      expect(links.map(({ context }) => context.spanId)).toEqual([start.spanContext().spanId]);
    expect([write, publish, run].map(({ parentSpanContext }) => parentSpanContext)).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(spansNamed(`upload ${id}`)[0].parentSpanContext.spanId).toBe(publish.spanContext().spanId);
    expect([answer.attributes['remand.label'], run.attributes['remand.status']]).toEqual(['review', 'passed']);
  }
  const told = exporter
    .getFinishedSpans()
    .map(({ name, attributes, events, status }) => [name, attributes, events, status]);
  expect(JSON.stringify(told)).not.toContain('SECRET');
});

test('a failure and a refused answer are errors by their codes, without their words', async () => {
  const workflow = reviewed({ write: throwing('SECRET') });
  const engine = open(workflow);
  await engine.start(workflow, '');
  await refusal(engine.answer('SECRET', yes()), 'request-unknown');
  const failed = ['remand.attempt write', 'remand.answer'].flatMap(spansNamed);
  expect(failed.map(({ status, attributes, events }) => [status, attributes['error.type'], events])).toEqual([
    [{ code: SpanStatusCode.ERROR }, 'threw', []],
    [{ code: SpanStatusCode.ERROR }, 'request-unknown', []],
  ]);
});

test('the meters count open requests, the age of the oldest, and kickbacks', async () => {
  const workflow = reviewed();
  const engine = open(workflow);
  const [oldest, other] = [await engine.start(workflow, 'a'), await engine.start(workflow, 'b')];
  await engine.answer(other.requests[0].id, no('again'));
  await engine.resume(other.id);
  const least = (Date.now() - Date.parse(oldest.requests[0].openedAt)) / 1000;
  const { resourceMetrics, errors } = await reader.collect();
  const points = resourceMetrics.scopeMetrics[0].metrics.map(({ descriptor, dataPoints }) => [
    descriptor.name,
    dataPoints,
  ]);
  const attributes = { 'remand.workflow': 'flow' };
  expect(errors).toEqual([]);
  expect(Object.fromEntries(points)).toMatchObject({
    'remand.kickbacks': [
      { value: 1, attributes: { ...attributes, 'remand.label': 'review', 'remand.target': 'write' } },
    ],
    'remand.requests.open': [{ value: 2, attributes }],
    'remand.requests.age': [{ value: expect.toSatisfy((age) => age >= least), attributes }],
  });
});
