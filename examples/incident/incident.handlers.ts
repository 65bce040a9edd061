import { appendFile, mkdir } from 'node:fs/promises';
import { implement } from './incident.gen.js';
import log from './log.json' with { type: 'json' };

export default implement({
  triage: () => {
    const errors = log.filter(({ level }) => level === 'error');
    const counts = errors.map(({ service }) => ({
      service,
      errors: errors.filter((error) => error.service === service).length,
    }));
    return counts.reduce((worst, count) => (count.errors > worst.errors ? count : worst));
  },

  // Each round looks twice as far back as the one before.
  diagnose: ({ outputs, previous }) => {
    const minutes = previous ? previous.minutes * 2 : 10;
    const lines = log.filter(({ service, minutesAgo }) => service === outputs.triage.service && minutesAgo <= minutes);
    return { minutes, evidence: lines.map(({ level, text }) => `[${level}] ${text}`) };
  },

  conclusive: ({ outputs: { diagnose } }) =>
    diagnose.evidence.some((line) => line.startsWith('[deploy]'))
      ? { approved: true }
      : { approved: false, note: `no change in the last ${diagnose.minutes} minutes explains the errors` },

  // The handler is called again with the reply. A reply is not a yes, so it does not satisfy HITL-01.
  chooseRemedy: ({ input, outputs, resumed, suspend }) =>
    resumed ? resumed.remedy : suspend({ amount: input.amount, evidence: outputs.diagnose.evidence }),

  applyRemediation: async ({ input, outputs, idempotencyKey }) => {
    const entry = { remedy: outputs.chooseRemedy, amount: input.amount, idempotencyKey };
    await mkdir(new URL('out', import.meta.url), { recursive: true });
    await appendFile(new URL('out/ledger.jsonl', import.meta.url), `${JSON.stringify(entry)}\n`);
  },
});
