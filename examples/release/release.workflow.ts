import { approval, artifact, check, each, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('release', {
  description: 'Packs a package, and publishes the very bytes that two maintainers approved.',
  input: z.object({}),
  steps: [
    step('pack', { output: artifact() }),
    check('contents', { needs: ['pack'], final: true }),
    each('loaders', {
      needs: ['pack'],
      over: ['import', 'require'],
      steps: [check('smoke-test', { final: true, timeout: '1m' })],
    }),
    check('version-is-new', { needs: ['pack'], final: true }),
    approval('sign-off', {
      question: 'Publish this tarball?',
      about: ['pack'],
      approvers: ['ana', 'ben', 'chloe'],
      quorum: 2,
      excludeStarter: true,
      target: 'pack',
      maxKickbacks: 2,
    }),
    step('publish', { irreversible: true }),
  ],
  rules: [requireHumanBefore('publish', { id: 'TWO-MAINTAINERS', gate: 'sign-off' })],
});
