import { approval, check, each, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('translate', {
  description: 'Translates a folder of messages into German. The reviewer can send back single files.',
  input: z.object({}),
  steps: [
    step('collect', { output: z.array(z.object({ name: z.string(), text: z.string() })).min(1) }),
    each('files', {
      over: 'collect',
      key: 'name',
      maxItems: 200,
      concurrency: 4,
      steps: [step('draft', { output: z.string() }), check('placeholders', { target: 'draft', maxKickbacks: 2 })],
    }),
    approval('review', { question: 'Publish these translations?', target: 'draft', maxKickbacks: 3 }),
    step('publish', { irreversible: true }),
  ],
  rules: [requireHumanBefore('publish', { id: 'REVIEWED' })],
});
