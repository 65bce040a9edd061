import { check, each, step, workflow } from 'remand';

export default workflow('release', {
  steps: [
    step('prepare'),
    each('targets', {
      over: ['linux', 'mac'],
      steps: [step('build'), check('test', { target: 'build', maxKickbacks: 1 })],
    }),
  ],
});
