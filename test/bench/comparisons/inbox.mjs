// The cost of the inbox's pages as runs grow old.
import { join } from 'node:path';
import { ratios, sampler } from '../measure.mjs';
import { writeProject } from '../projects.mjs';

const FILES = {
  'edited.workflow.ts': `import { approval, check, step, workflow } from 'remand';
    import { z } from 'zod';
    export default workflow('edited', {
      steps: [
        step('draft', { output: z.object({ title: z.string(), body: z.string() }) }),
        check('lint', { final: true }),
        approval('review', { question: 'Publish this?', target: 'draft', maxKickbacks: 500, approvers: ['dana'] }),
      ],
    });`,
  'edited.handlers.ts': `import { implement } from './edited.gen.js';
    export default implement({
      draft: ({ runId, round }) => ({ title: runId, body: 'A line of text.\\n'.repeat(20) + 'Draft ' + round }),
      lint: () => ({ approved: true }),
    });`,
};

export const INBOX = {
  inbox(folder) {
    const sample = sampler(writeProject(folder, FILES));
    const after = (rounds) => {
      const options = { rounds, db: join(folder, `${rounds}.db`) };
      sample('inbox', 'fill', options)();
      return sample('inbox', 'pages', options);
    };
    return {
      title: "an approver's list of 25 runs and a request's page, when each run is in round 5 or in round 500",
      rounds: 5,
      contestants: { 'round 5': after(5), 'round 500': after(500) },
      // A process reads a log whole when it first meets the run, so the first list is shown and has no target.
      targets: (medians) =>
        Object.keys(medians['round 5'])
          .filter((unit) => !unit.includes('first'))
          .map((unit) => ratios(medians, unit, 'round 500')('round 5', { most: 2 })),
    };
  },
};
