import { step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('ship', {
  steps: [step('build', { output: z.object({ builtAt: z.iso.datetime() }) })],
});
