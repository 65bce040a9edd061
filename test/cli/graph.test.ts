import { expect, test } from 'vitest';
import { createProject } from '../support/cli.js';

function projectWith(gate) {
  const project = createProject();
  project.write(
    'ship.workflow.ts',
    `import { check, step, workflow } from 'remand';
console.log('loading');
export default workflow('ship', { steps: [step('write'), check('test', { ${gate} })] });`,
  );
  return project;
}

test('graph prints only the diagram, in each format, and writes nothing', async () => {
  const project = projectWith("target: 'write', maxKickbacks: 2");
  const mermaid = await project.remand('graph', 'ship');
  expect(mermaid).toMatchObject({ code: 0, stdout: expect.stringMatching(/^---\ntitle: "ship"\n/) });
  expect(mermaid.stdout).toContain('n1 -. "no ×2" .-> n0');
  expect((await project.remand('graph', 'ship.workflow.ts', '--format', 'svg')).stdout).toMatch(/^<svg .*<\/svg>\n$/s);
  expect((await project.json('graph', 'ship', '--format', 'dot')).value).toEqual({
    workflow: 'ship',
    format: 'dot',
    diagram: expect.stringMatching(/^digraph /),
  });
  expect(project.has('ship.gen.ts')).toBe(false);
});

test('graph draws an unsound workflow, and says that it is', async () => {
  expect(await projectWith("target: 'write'").remand('graph', 'ship')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no ×∞'),
    stderr: expect.stringContaining('"ship" does not compile (budget-missing)'),
  });
});

test('graph draws nothing for a workflow that is unreadable or unknown', async () => {
  expect(await projectWith("target: 'wirte'").remand('graph', 'ship')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('target-unknown at ship.workflow.ts:3'),
  });
  expect(await projectWith('final: true').remand('graph', 'shop')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('there is no workflow "shop": the project has "ship"'),
  });
});
