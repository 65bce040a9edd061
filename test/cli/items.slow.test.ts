import { expect, test } from 'vitest';
import { ItemMenu } from '../../cli/answering/item-menu.js';
import { createProject, requestIn } from '../support/cli.js';

const start = (names: string[]) => ['run', 'batch', '--id', 'B', '--input', JSON.stringify({ names })];
const rounds = ({ outputs }) => outputs.drafts.map((item) => item.outputs.write);

test('many items take a few lines, and a no redoes those that it names', async () => {
  const project = createProject('test/cli/fixtures/batch');
  const odd = 'a\u001b[2J\n✓ b';
  const { stdout } = await project.remand(...start([odd, ...Array.from({ length: 199 }, (_, at) => `n${at}`)]));
  expect(stdout).toMatch(/starts 200 items\n(.*has 200 items.*\n)* {2}✓ write for 200 items\n {2}✓ drafts\n/);
  expect(stdout).toMatch(/"n10" and 188 more.*--item KEY/s);

  const refuse = ['refuse', requestIn(stdout), '--note', 'again', '--item', odd, '--item'];
  expect(await project.remand(...refuse, 'n999')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"n999" is not an item of "drafts": pick from'),
  });
  expect(rounds((await project.json(...refuse, 'n1')).value).slice(0, 4)).toEqual([2, 1, 2, 1]);
  const shown = (await project.remand('show', 'B')).stdout;
  expect(shown).toContain('✓ write for 198 items');
  expect(shown).toContain('✓ write for "a\\u001b[2J\\n✓ b" (round 2)');
  expect(shown).not.toContain('\u001b');
});

test('an item in doubt is resolved by its key, which a terminal asks for', async () => {
  const project = createProject('test/cli/fixtures/batch');
  const asked = await project.remand(...start(['ok', 'lost 1', 'lost 2']));
  const { stdout } = await project.remand('approve', requestIn(asked.stdout));
  expect(stdout).toContain('mails has 3 items: 1 passed, 2 failed');
  expect(stdout).toContain("remand resolve B mail --item 'lost 1' --done");
  expect(await project.remand('resolve', 'B', 'mail', '--done')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"lost 1" and "lost 2": say which item you mean, with --item'),
  });
  const terminal = project.atTerminal('resolve', 'B', 'mail', '--done');
  await terminal.answer('Which item:', '\r');
  await terminal.answer('expected one', '2\r');
  expect((await terminal.ended).text).toContain('says that mail for "lost 2" took effect');
  expect((await project.json('resolve', 'B', 'mail', '--done', '--item', 'lost 1')).value.status).toBe('passed');
});

test('a terminal counts the items in a line that makes way for others, and asks which to redo', async () => {
  const project = createProject('test/cli/fixtures/batch');
  const running = project.atTerminal(...start(['a', 'slow', 'c']));
  await running.answer('drafts has 3 items: 2 passed, 1 running', '');
  project.write('go', '');
  const { raw, text } = await running.ended;
  expect(raw).toContain('\u001b[1G\u001b[2Ksaid by a handler');

  const refusing = project.atTerminal('refuse', requestIn(text), '--note', 'again');
  await refusing.answer('Which items', '1, d\r');
  await refusing.answer('"d" is none of the items', '1, c\r');
  await refusing.ended;
  expect(rounds((await project.json('show', 'B')).value)).toEqual([2, 1, 2]);
});

test('a number never stands for another item where keys are numbers, and a key may hold a comma', () => {
  expect(new ItemMenu(['2', '7']).read('2')).toEqual({ picked: ['2'] });
  expect(new ItemMenu(['2', '7']).read('1').unknown).toBe('1');
  expect(new ItemMenu(['a', 'b', 'a, b']).read('a, b')).toEqual({ picked: ['a, b'] });
});
