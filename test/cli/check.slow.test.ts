import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, eventually, launch, MAIN } from '../support/cli.js';
import { sarifErrors } from '../support/sarif.js';
import { configText, declarationText } from '../support/sources.js';

const TYPO = declarationText('ship', "step('work'), check('test', { target: '50%', maxKickbacks: 1 }), step('Work')");

test('a clean check says what it proved, and writes nothing', async () => {
  const project = createProject();
  project.write('remand.config.ts', configText("rules: [requireHumanBefore('deploy', { id: 'HITL-01' })]"));
  const steps = `step('work', { maxKickbacks: 4 }), check('test', { target: 'work', maxKickbacks: 3 }),
    approval('ok', { question: 'Fine?', target: 'work', maxKickbacks: 1 }), check('last', { final: true }), step('deploy')`;
  project.write('ship.workflow.ts', declarationText('ship', steps));
  expect(await project.remand('check')).toEqual({
    code: 0,
    stderr: '',
    stdout: `✓ ship (ship.workflow.ts, 5 nodes)
  a no at test → work: at most 3 kickbacks (gate 3, step 4), then the run fails
  a no at ok → work: at most 1 kickback (gate 1, step 4), then the run fails
  a no at last ends the run
  worst-case rounds: work 5, test 5, ok 2, every other node 1
  rule HITL-01: proved by ok
`,
  });
  expect(project.has('ship.gen.ts')).toBe(false);
});

test('a warning fails a check only past --max-warnings', async () => {
  const project = createProject();
  project.write('ship.workflow.ts', declarationText('ship', "step('work', { maxKickbacks: 1 })"));
  const results = await Promise.all(['1', '0', 'many'].map((most) => project.remand('check', '--max-warnings', most)));
  expect(results.map(({ code }) => code)).toEqual([0, 1, 2]);
  expect(results[0].stdout).toContain('warning[budget-unused]');
});

test('annotations are escaped, and name files from the root of the checkout', async () => {
  const project = createProject();
  project.write('app/a, b.workflow.ts', TYPO);
  const words = [MAIN, 'check', '--format', 'github'];
  const { code, stdout } = await launch(process.execPath, words, project.path('app'), {
    GITHUB_WORKSPACE: project.root,
  }).ended;
  expect([code, stdout.split('\n')[0]]).toEqual([
    1,
    '::error file=app/a%2C b.workflow.ts,line=4,endLine=4,col=49,endColumn=53,title=target-unknown::a no at "test" has nowhere to go: "50%25" is not in this workflow%0Ahelp: send it to a step that "test" waits for: "work"',
  ]);
});

test('SARIF is valid against the 2.1.0 schema', async () => {
  const project = createProject();
  project.write('my flows/ship.workflow.ts', TYPO);
  const { code, stdout } = await project.remand('check', '--format', 'sarif');
  const log = JSON.parse(stdout);
  expect([code, sarifErrors(log)]).toEqual([1, null]);
  expect(sarifErrors({ ...log, runs: [{ ...log.runs[0], results: [{ level: 'bad' }] }] })).not.toBeNull();
  const [{ tool, results }] = log.runs;
  expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual([
    'target-unknown',
    'label-duplicate',
  ]);
  expect(results[1].relatedLocations[0].physicalLocation).toEqual({
    artifactLocation: { uri: 'my%20flows/ship.workflow.ts' },
    region: { startLine: 4, startColumn: 16, endLine: 4, endColumn: 22 },
  });
});

test('explain shows a real case, and suggests a code for a typo', async () => {
  const project = createProject();
  expect((await project.remand('explain', 'needs-cycle')).stdout).toMatch(
    /^ {4}error\[needs-cycle\].*A change that passes/ms,
  );
  expect(await project.remand('explain', 'need-cycle')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('did you mean needs-cycle?'),
  });
});

test.each(['module', 'commonjs'])(
  'compile --watch follows imports and outlives errors in a %s project',
  async (type) => {
    const project = createProject();
    project.write('package.json', JSON.stringify({ type }));
    project.write('shared/label.ts', "export const label = 'first';");
    project.write(
      'app/ship.workflow.ts',
      `import { label } from '../shared/label.js';\n${declarationText('ship', 'step(label)')}`,
    );
    const { child, output, ended } = project.start(['compile', '--watch'], 'app');
    const built = (times) => eventually(() => expect(output.stderr.match(/watching/g)).toHaveLength(times));
    await built(1);
    project.write('shared/label.ts', 'export const label = ;');
    await built(2);
    expect(output.stdout).toContain('error[load-failed]: ../shared/label.ts');
    project.write('shared/label.ts', "export const label = 'second';");
    await built(3);
    expect(project.read('app/ship.gen.ts')).toContain('SecondContext');
    child.kill('SIGTERM');
    expect((await ended).code).toBe(0);
  },
);

test('check --watch prints lines that the documented problem matcher reads', async () => {
  const [, tasks] = /```json\n(\{\n {2}"version".*?)```/s.exec(readFileSync(join(CHECKOUT, 'docs/ci.md'), 'utf8'));
  const { pattern, background } = JSON.parse(tasks).tasks[0].problemMatcher;
  const project = createProject();
  const review = (target) => `step('write'), check('review', { target: '${target}', maxKickbacks: 1 })`;
  project.write('ship.workflow.ts', declarationText('ship', review('wrote')));
  const { output } = project.start(['check', '--watch', '--format', 'line']);
  const count = (source) => output.stderr.match(new RegExp(source, 'gm'))?.length;
  await eventually(() => expect(count(background.endsPattern)).toBe(1));
  const found = new RegExp(pattern.regexp).exec(output.stdout.trimEnd());
  expect(['file', 'line', 'severity', 'code'].map((part) => found[pattern[part]])).toEqual([
    'ship.workflow.ts',
    '4',
    'error',
    'target-unknown',
  ]);
  const before = output.stdout;
  project.write('ship.workflow.ts', declarationText('ship', review('write')));
  await eventually(() => expect(count(background.endsPattern)).toBe(2));
  expect([count(background.beginsPattern), output.stdout, project.has('ship.gen.ts')]).toEqual([2, before, false]);
});
