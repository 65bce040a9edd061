import { each, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('translate', {
  steps: [
    step('plan', { output: z.object({ files: z.array(z.string()) }) }),
    each('files', { over: 'plan', maxItems: 50, steps: [step('translate')] }),
  ],
});
