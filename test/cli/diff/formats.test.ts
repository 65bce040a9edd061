import { expect, test } from 'vitest';
import { launch, MAIN } from '../../support/cli.js';
import { read, writeFilesIn } from '../../support/pages.js';
import { sarifErrors } from '../../support/sarif.js';
import { createRepository, payout } from './repository.js';

test('docs/diff.md shows what is printed for the payout of docs/approvals.md', async () => {
  const repository = await createRepository({}, { compile: false });
  writeFilesIn('docs/approvals.md', repository);
  await repository.remand('compile');
  repository.commit();
  const printed = async () => (await repository.remand('diff')).stdout.replace(/\([0-9a-f]{7}\)/, '(4f2a9c1)');
  expect(await printed()).toBe(
    'Compared 1 workflow with HEAD (4f2a9c1): no change. No run in flight will need migration.\n',
  );
  repository.edit('payout.workflow.ts', '10_000', '50_000');
  repository.edit('payout.workflow.ts', 'quorum: 2', 'quorum: 3');
  expect(read('docs/diff.md')).toContain(`$ npx remand diff\n${await printed()}\`\`\``);
});

test("users' text stays text in every format", async () => {
  const file = 'app/a, `b`\u001b[2J.workflow.ts';
  const repository = await createRepository({ [file]: payout() });
  repository.edit(file, "'chloe'", "'chloe', '@x``<img>[a](b)%0a'");
  const print = async (...words) => {
    const environment = { GITHUB_WORKSPACE: repository.root };
    return launch(process.execPath, [MAIN, 'diff', ...words], repository.path('app'), environment).ended;
  };
  const [text, github, sarif, markdown] = await Promise.all(
    ['text', 'github', 'sarif', 'markdown'].map((format) => print('--format', format)),
  );
  for (const { code, stdout } of [text, github, sarif, markdown]) {
    expect([code, stdout.includes('\u001b'), stdout.includes('need migration')]).toEqual([1, false, true]);
  }
  expect(github.stdout).toMatch(
    /^::error file=app\/a%2C `b`.*,line=6,.*title=weaker::payout: .*\(b\)%250a.*\n::notice /,
  );
  expect(sarifErrors(JSON.parse(sarif.stdout))).toBeNull();
  expect(sarif.stdout).toContain('[a] (b)');
  expect(markdown.stdout).toContain('#### `payout` in `` app/a, `b`\\u001b[2J.workflow.ts ``\n');
  expect(markdown.stdout).toMatch(/^- \*\*weaker\*\*: ``` [^`]*@x``<img>[^`]* ```$/m);
  expect(await print('--format', 'github', '--allow-weaker')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^::warning /),
  });
});
