import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readJsonOption } from '../../cli/options/json.js';
import { Folder } from '../support/cli.js';

const TEXT = '{\r\n  "name": "Zoë 😀"\r\n}\r\n';

function read(content: Uint8Array, size?: number) {
  const folder = new Folder();
  folder.write('in.json', content);
  if (size) truncateSync(folder.path('in.json'), size);
  return readJsonOption('--input', `@${folder.path('in.json')}`);
}

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a byte order mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16 LE', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['UTF-16 BE', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
])('reads a file saved as %s', async (_name, bytes) => {
  expect(await read(bytes)).toEqual({ name: 'Zoë 😀' });
});

test('refuses a legacy encoding rather than guess at it', async () => {
  await expect(read(Buffer.from('"Zoë"', 'latin1'))).rejects.toThrow('save it as UTF-8');
});

test('refuses a file far past the limit of a value', async () => {
  await expect(read(Buffer.from('{}'), 2 ** 27)).rejects.toThrow('larger than the limit of 16 MiB');
});

test('bare text is shown with the quotes that it needs', async () => {
  await expect(readJsonOption('--value', 'a')).rejects.toThrow(`as in --value '"a"'`);
  await expect(readJsonOption('--value', '{a')).rejects.not.toThrow('needs double quotes');
});
