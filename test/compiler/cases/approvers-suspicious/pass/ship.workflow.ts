import { approval, workflow } from 'remand';

export default workflow('ship', {
  steps: [approval('review', { question: 'Ship it?', approvers: ['ana', 'ben'], final: true })],
});
