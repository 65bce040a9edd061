import { expect, test } from 'vitest';
import { z } from 'zod';
import { fillIn } from '../../cli/answering/fill-in.js';
import { formFlags, overPrefill } from '../../cli/answering/prefill.js';
import { RemandError } from '../../runtime/errors.js';
import { createProject, requestIn } from '../support/cli.js';

const form = z.toJSONSchema(z.object({ subject: z.string(), body: z.string() }));
const prefill = { subject: 'Hello', body: 'Text' };
const LETTER = `
import { approval, workflow } from 'remand';
import { z } from 'zod';
const form = z.object({ subject: z.string(), body: z.string() });
const prefill = { subject: 'input.subject', body: 'input.body' };
export default workflow('letter', { input: form, steps: [approval('sign', { question: 'Send?', form, prefill, final: true })] });
`;

test('given fields go over the prefill, and any other value replaces it', () => {
  expect(overPrefill({ form, prefill }, { body: '' })).toEqual({ subject: 'Hello', body: '' });
  expect(overPrefill({ form, prefill }, null)).toBe(null);
  const counts = z.toJSONSchema(z.record(z.string(), z.number()));
  expect(overPrefill({ form: counts, prefill: { a: 1 } }, { b: 2 })).toEqual({ b: 2 });
});

test('a suggested command has blanks only for what the prefill lacks', () => {
  expect(formFlags({ form, prefill: { subject: 'Hello' } }, '--form')).toEqual([['--form', '{"body": <string>}']]);
  expect(formFlags({ form, prefill }, '--value')).toEqual([[], ['--value', '{"subject": <string>}']]);
});

test('a prefilled field is asked for after a partial form only if the schema turns it down', async () => {
  const asked = [];
  const prompts = { field: async ({ name }, offered) => asked.push([name, offered]) && 'Longer text' };
  const issues = [{ path: 'form.body', message: 'too short' }];
  const submit = async (filled) => {
    if (filled.body === 'Text') throw new RemandError('answer-invalid', 'form.body: too short', { issues });
    return filled;
  };
  const filled = await fillIn(prompts, { name: 'form', schema: form, prefill, given: { subject: 'Hi' }, submit });
  expect([filled, asked]).toEqual([{ subject: 'Hi', body: 'Longer text' }, [['body', 'Text']]]);
});

test('a terminal offers each prefilled value, and Enter keeps it', async () => {
  const project = createProject();
  project.write('letter.workflow.ts', LETTER);
  project.write('letter.handlers.ts', "import { implement } from './letter.gen.js';\nexport default implement({});");
  const { stdout } = await project.remand('run', 'letter', '--id', 'L', '--input', JSON.stringify(prefill));
  const terminal = project.atTerminal('approve', requestIn(stdout));
  await terminal.answer('subject (string, Enter keeps "Hello")', 'Hi\r');
  await terminal.answer('body (string, Enter keeps "Text")', '\r');
  expect((await terminal.ended).text).toMatch(/says yes at sign\s+│ subject: Hi\s+│ body: Text/);
});
