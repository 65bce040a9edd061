import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { StepError } from 'remand/runtime';
import { implement } from './agent-loop.gen.js';
import { commitAll, createRepository, git, verdictOf } from './repository.js';
import { writeCode, writePlan } from './writer.js';

export default implement({
  checkout: async () => ({ repository: await createRepository() }),

  plan: ({ input, history, signal }) => writePlan({ task: input.task, feedback: history, signal }),

  // `history` holds every no sent here, so a fix that a check has accepted is not undone in a later round.
  implement: async ({ input, outputs, history, previous, round, signal }) => {
    const { repository } = outputs.checkout;
    const brief = { task: input.task, feedback: history, signal };
    const code = await writeCode({ ...brief, plan: outputs.plan, draft: previous?.code });
    await writeFile(join(repository, 'slugify.js'), code);
    return { commit: await commitAll(repository, `Write slugify, round ${round}`), code };
  },

  lint: ({ outputs, signal }) =>
    verdictOf('git', ['diff', '--check', 'main', outputs.implement.commit], {
      cwd: outputs.checkout.repository,
      signal,
    }),

  tests: ({ outputs, signal }) =>
    verdictOf(process.execPath, ['test.js'], { cwd: outputs.checkout.repository, signal }),

  // The commit that was approved is merged, whatever the branch has come to point at since.
  merge: async ({ outputs }) => {
    const { repository } = outputs.checkout;
    const { commit } = outputs.implement;
    try {
      await git(repository, 'switch', 'main');
      await git(repository, 'merge-base', '--is-ancestor', 'main', commit);
    } catch (cause) {
      // Nothing has been merged yet, so nobody need be asked whether it was.
      throw new StepError(`main cannot be fast-forwarded to ${commit}`, { noEffect: true, cause });
    }
    await git(repository, 'merge', '--ff-only', commit);
  },
});
