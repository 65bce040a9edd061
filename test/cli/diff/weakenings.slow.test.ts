import { expect, test } from 'vitest';
import { read } from '../../support/pages.js';
import { configText, declarationText } from '../../support/sources.js';
import { createRepository } from './repository.js';

const PAYOUT = `import { approval, atMost, check, requireBefore, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';
export default workflow('NAME', {
  input: z.object({ amount: z.int() }),
  steps: [
    step('prepare', { output: z.string() }),
    check('screen', { target: 'prepare', maxKickbacks: 1 }),
    check('lint', { target: 'prepare', maxKickbacks: 1 }),
    approval('finance', {
      question: 'Book it?',
      approvers: 'anyone',
      excludeStarter: true,
      final: true,
    }),
    approval('directors', {
      question: 'Release it?',
      waiveWhen: { 'input.amount': { lte: 10_000 } },
      about: ['input', 'prepare'],
      approvers: ['ana', 'ben', 'chloe'],
      quorum: 2,
      distinctFrom: ['finance'],
      final: true,
    }),
    step('pay', { irreversible: true, tags: ['money'] }),
    step('notify', {}),
  ],
  rules: [
    requireBefore('screen', 'pay', { id: 'SCREEN' }),
    atMost('prepare', 2, { id: 'ROUNDS', mode: 'block' }),
  ],
});
`;
const CONFIG = configText("rules: [requireHumanBefore({ tag: 'money' }, { id: 'MONEY' })]");

/** What is replaced, by what, and the source that an annotation then points at, if there is one right place. */
const WEAKENINGS = {
  quorum: ['quorum: 2', 'quorum: 1', '1'],
  anyone: ["approvers: ['ana', 'ben', 'chloe']", "approvers: 'anyone'", "'anyone'"],
  another: ["'chloe']", "'chloe', 'dana']", "['ana', 'ben', 'chloe', 'dana']"],
  swapped: ["'chloe']", "'@staff']", "['ana', 'ben', '@staff']"],
  escalation: ['quorum: 2,', "quorum: 2, escalate: { after: '1s', to: ['dana'] },", "{ after: '1s', to: ['dana'] }"],
  starter: ['excludeStarter: true', 'excludeStarter: false', 'false'],
  distinct: ["distinctFrom: ['finance'],", ''],
  waiver: ['10_000', '50_000', "{ 'input.amount': { lte: 50_000 } }"],
  about: ["['input', 'prepare']", "['prepare']", "['prepare']"],
  'no-check': ["check('lint', { target: 'prepare', maxKickbacks: 1 }),", ''],
  'skipped-check': ["'lint', {", "'lint', { when: { 'input.amount': { gt: 5 } },", "{ 'input.amount': { gt: 5 } }"],
  bypass: ["'pay', {", "'pay', { needs: ['finance'],"],
  reversible: ['irreversible: true', 'irreversible: false', 'false'],
  'moved-tag': [", tags: ['money'] }),\n    step('notify', {", " }),\n    step('notify', { tags: ['money'] "],
  warn: ["mode: 'block'", "mode: 'warn'", "'warn'"],
  rounds: ["'prepare', 2", "'prepare', 3", '3'],
  narrowed: ["id: 'SCREEN'", "id: 'SCREEN', when: { 'input.amount': { gt: 9 } }", "{ 'input.amount': { gt: 9 } }"],
  'no-rule': ["requireBefore('screen', 'pay', { id: 'SCREEN' }),", '', 'rules'],
  'new-step': ["step('notify', {}),", "step('notify', {}), step('wire', { needs: [], irreversible: true }),"],
};

const HARMLESS = {
  reworded: ['Release it?', 'May it go?'],
  reordered: ["'ana', 'ben', 'chloe'", "'chloe', 'ana', 'ben'"],
  'spelt-out': ["'notify', {", "'notify', { retries: 0, irreversible: false"],
  'higher-quorum': ['quorum: 2', 'quorum: 3'],
  'fewer-people': [", 'chloe'", ''],
};

/** A repository with a copy of the workflow for each edit, and those edits made since the commit. */
async function edited(edits) {
  const files = Object.keys(edits).map((name) => [`${name}.workflow.ts`, PAYOUT.replace('NAME', name)]);
  const repository = await createRepository({ ...Object.fromEntries(files), 'remand.config.ts': CONFIG });
  for (const [name, [before, after]] of Object.entries<string[]>(edits)) {
    repository.edit(`${name}.workflow.ts`, before, after);
  }
  return repository;
}

/** Each result of a level in a SARIF log, as its file and the source in its region. */
function marked(repository, stdout, level = 'error') {
  const results = JSON.parse(stdout).runs[0].results.filter((result) => result.level === level);
  return results.map(({ locations: [{ physicalLocation }] }) => {
    const { artifactLocation, region } = physicalLocation;
    const line = repository.read(artifactLocation.uri).split('\n')[region.startLine - 1];
    return `${artifactLocation.uri} ${line.slice(region.startColumn - 1, region.endColumn - 1)}`;
  });
}

test('every weakening compiles, fails the diff, and is marked where it is written', async () => {
  const repository = await edited(WEAKENINGS);
  const { code, value } = await repository.json('diff');
  const weaker = value.changes.filter(({ effect }) => effect === 'weaker');
  expect([code, new Set(weaker.map(({ workflow }) => workflow))]).toEqual([1, new Set(Object.keys(WEAKENINGS))]);
  expect(weaker.find(({ workflow }) => workflow === 'waiver')).toStrictEqual({
    workflow: 'waiver',
    label: 'directors',
    effect: 'weaker',
    message: expect.stringContaining('directors is now waived for input.amount = 10001'),
    witness: 'input.amount = 10001',
  });

  const places = Object.entries(WEAKENINGS).flatMap(([name, [, , at]]) => (at ? `${name}.workflow.ts ${at}` : []));
  const sarif = await repository.remand('diff', '--format', 'sarif');
  expect(marked(repository, sarif.stdout)).toEqual(expect.arrayContaining(places));
  expect(repository.git('status', '--porcelain')).not.toMatch(/manifest|gen/);
});

test('harmless and stricter edits pass, and only those that change how a run moves need migration', async () => {
  const repository = await edited(HARMLESS);
  const { code, value, stderr } = await repository.json('diff');
  const telling = value.changes.filter(({ effect }) => effect !== 'neutral');
  expect([code, telling.map(({ workflow, effect }) => `${workflow} ${effect}`)]).toEqual([
    0,
    ['fewer-people stricter', 'higher-quorum stricter'],
  ]);
  expect(stderr).toBe(
    'note: fewer-people: runs in flight will need migration\nnote: higher-quorum: runs in flight will need migration\n',
  );
});

test("a config's rule that is weakened, removed or deleted with its file is marked there", async () => {
  const repository = await createRepository({ 'a.workflow.ts': PAYOUT, 'remand.config.ts': CONFIG });
  const places = async () => marked(repository, (await repository.remand('diff', '--format', 'sarif')).stdout);
  repository.edit('remand.config.ts', "id: 'MONEY'", "id: 'MONEY', mode: 'warn'");
  expect(await places()).toEqual(["remand.config.ts 'warn'"]);
  repository.write('remand.config.ts', configText('rules: []'));
  repository.edit('a.workflow.ts', 'Book it?', 'Book this?');
  expect(await places()).toEqual(['remand.config.ts rules']);
  repository.git('rm', '--force', 'remand.config.ts');
  expect(await places()).toEqual(['a.workflow.ts rules']);
});

test('a new workflow is weaker if nobody is asked before an irreversible step', async () => {
  const repository = await createRepository({}, { compile: false });
  repository.write('asks.workflow.ts', PAYOUT);
  repository.write('harmless.workflow.ts', declarationText('harmless', "step('read')"));
  expect((await repository.diff())[0]).toBe(0);
  repository.write('wire.workflow.ts', declarationText('wire', "step('send', { irreversible: true })"));
  expect(await repository.diff()).toEqual([1, expect.arrayContaining(['wire weaker'])]);
});

test('the manifests of release 0.1.0 are compared, and a hand-edited one is refused', async () => {
  const names = ['payout.workflow.ts', 'payout.manifest.json'];
  const files = Object.fromEntries(names.map((name) => [name, read(`test/cli/fixtures/format-1/${name}`)]));
  const repository = await createRepository(files, { compile: false });
  const unchanged = await repository.remand('diff');
  expect(unchanged).toMatchObject({ code: 0, stdout: expect.stringContaining('No run in flight will need migration') });
  expect(unchanged.stdout).not.toMatch(/weaker|stricter|neutral/);
  repository.edit('payout.workflow.ts', 'quorum: 2', 'quorum: 1');
  expect(await repository.diff()).toEqual([1, expect.arrayContaining(['payout weaker'])]);
  repository.edit('payout.manifest.json', '"quorum": 2', '"quorum": 1');
  repository.commit();
  expect(await repository.diff()).toEqual([2, expect.stringContaining('was edited after it was compiled')]);
});
