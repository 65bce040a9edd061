import { check, requireBefore, step, workflow } from 'remand';

export default workflow('release', {
  steps: [
    check('secrets', { tags: ['scan'], final: true }),
    check('licences', { tags: ['scan'], final: true }),
    step('publish', { needs: ['secrets'] }),
  ],
  rules: [requireBefore({ tag: 'scan' }, 'publish')],
});
