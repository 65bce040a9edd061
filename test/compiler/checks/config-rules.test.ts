import { expect, test } from 'vitest';
import { createProject } from '../../support/cli.js';
import { writeFilesIn } from '../../support/pages.js';

function projectWith(rules) {
  const project = createProject();
  const head =
    "import { approval, defineConfig, requireBefore, requireHumanBefore, step, workflow } from 'remand';\nimport { z } from 'zod';";
  const declare = (name, options) =>
    project.write(`${name}.workflow.ts`, `${head}\nexport default workflow('${name}', { ${options} });`);
  declare(
    'refund',
    "input: z.object({ amount: z.number() }), steps: [step('scan'), approval('approve', { question: 'Pay?', final: true }), step('pay')]",
  );
  declare('bonus', "steps: [step('pay')]");
  declare('report', "steps: [step('write')]");
  project.write('remand.config.ts', `${head}\nexport default defineConfig({ rules: [${rules}] });`);
  return project;
}

async function faultsIn(project, ...paths) {
  const { value } = await project.json('check', ...paths);
  return value.diagnostics.map(({ code, file }) => `${code} in ${file}`);
}

test("a config's rule blames the workflow that breaks it, and no other", async () => {
  const project = projectWith(
    "requireHumanBefore('pay', { when: { 'input.amount': { gt: 9 } } }), requireBefore('scan', 'pay')",
  );
  expect(await faultsIn(project)).toEqual(Array(2).fill('rule-unproven in bonus.workflow.ts'));
  expect(await faultsIn(project, 'report.workflow.ts')).toEqual([]);
});

test("a config's miswritten rules are each reported once, in the config", async () => {
  const project = projectWith(
    [
      "requireBefore('scna', 'pay')",
      "requireHumanBefore('pay', { when: { 'input.amuont': { gt: 9 } } })",
      "requireHumanBefore('pay', { id: 'PAY', mode: 'warn' })",
      "requireHumanBefore('write', { id: 'PAY', mode: 'warn' })",
    ].join(',\n'),
  );
  const { value } = await project.json('check');
  expect(value.diagnostics.map(({ code, file, help }) => [code, file, help])).toEqual([
    ['rule-unmatched', 'remand.config.ts', 'did you mean "scan"?'],
    ['condition-invalid', 'remand.config.ts', 'did you mean "input.amount"?'],
    ['rule-duplicate', 'remand.config.ts', 'give each rule an id of its own'],
  ]);
});

test('a rule is not called unmatched while a workflow that it may select fails to load', async () => {
  const project = projectWith("requireHumanBefore('deploy')");
  project.write('deploy.workflow.ts', "throw new Error('not yet');");
  expect(await faultsIn(project)).toEqual(['load-failed in deploy.workflow.ts']);
});

test('docs/rules.md does what it says', async () => {
  const project = createProject();
  writeFilesIn('docs/rules.md', project);
  expect((await project.remand('check')).stdout).toContain('rule HITL-01: proved by approve');
  project.write(
    'refund.handlers.ts',
    "import { implement } from './refund.gen.js';\nexport default implement({ pay: () => {} });",
  );
  const { value: run } = await project.json('run', 'refund', '--input', '{"amount":700}');
  expect(run.requests).toMatchObject([{ kind: 'hold', label: 'pay', rules: ['PAY-01'] }]);
  expect((await project.json('approve', run.requests[0].id, '--as', 'ana', '--group', 'finance')).value.status).toBe(
    'passed',
  );
});
