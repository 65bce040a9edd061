import { expect, test } from 'vitest';
import { writeShipIt } from '../support/application.js';
import { createProject, eventually } from '../support/cli.js';

/** Neither batch is due for an hour. */
const APP = `import { metrics } from '@opentelemetry/api';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { services } from './services.js';
import shipIt from './ship-it.handlers.js';

const exporter = (namesOf) => ({
  export: (batch, done) => void setTimeout(() => {
    if (process.argv.includes('silent')) return;
    if (process.argv.includes('down')) return done({ code: 1, error: new Error('the collector is down') });
    for (const name of namesOf(batch)) console.error('exported ' + name);
    done({ code: 0 });
  }, 20),
  async forceFlush() {},
  async shutdown() {},
});
const spans = exporter((batch) => batch.map(({ name }) => name));
const counts = exporter(({ scopeMetrics }) => scopeMetrics.flatMap((scope) => scope.metrics.map(({ descriptor }) => descriptor.name)));
new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(spans, { scheduledDelayMillis: 3_600_000 })] }).register();
metrics.setGlobalMeterProvider(new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter: counts, exportIntervalMillis: 3_600_000 })] }));
export default { workflows: [shipIt], services };
`;
const WITH_APP = ['--app', 'src/app.ts'];
const RUN = ['run', 'ship-it', '--input', '{"ticket":"T-1"}', ...WITH_APP];

const exported = ({ stderr }) => stderr.match(/(?<=^exported ).*/gm)?.sort();

async function traced() {
  const project = createProject();
  project.link('@opentelemetry');
  writeShipIt(project);
  project.write('src/app.ts', APP);
  await project.remand('compile');
  return project;
}

test('a command and a worker export their spans and metrics before they exit', async () => {
  const project = await traced();
  const started = await project.remand(...RUN, '--json');
  expect(exported(started)).toEqual(['remand.attempt implement', 'remand.start']);
  const [{ id }] = JSON.parse(started.stdout).requests;
  const refused = await project.remand('refuse', id, '--note', 'again', '--no-resume', ...WITH_APP);
  expect(exported(refused)).toEqual(['remand.answer', 'remand.kickbacks']);

  const worker = project.start(['worker', ...WITH_APP]);
  await eventually(() => expect(worker.output.stdout).toContain('approve'));
  worker.child.kill('SIGTERM');
  expect(exported(await worker.ended)).toEqual(['remand.attempt implement']);
});

test('a collector that is down or silent is a warning, and leaves the exit code alone', async () => {
  const project = await traced();
  for (const [id, reason] of [
    ['down', 'the collector is down'],
    ['silent', 'the exporter did not answer in 5 seconds'],
  ]) {
    expect(await project.remand(...RUN, '--id', id)).toMatchObject({
      code: 3,
      stderr: `warning: some spans were not exported: ${reason}\n`,
    });
  }
});
