import { defineConfig, requireHumanBefore } from 'remand';

// The rule guards every step with this tag, in any workflow of the project, whoever edits it.
export default defineConfig({
  rules: [
    requireHumanBefore(
      { tag: 'moves-money' },
      {
        id: 'HITL-01',
        description: 'A remediation of more than 1,000 needs a yes from finance',
        when: { 'input.amount': { gt: 1000 } },
        mode: 'suspend',
        approvers: ['@finance'],
      },
    ),
  ],
});
