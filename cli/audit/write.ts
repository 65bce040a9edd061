import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import { type AuditRow, COLUMNS } from '../../runtime/audit/row.js';
import { printable, printableLines } from '../../schemas/values/text.js';

export type Format = 'jsonl' | 'csv';

/** Excel spills what is beyond 32,767 characters into other cells, where it could begin a formula. */
const CELL_CHARACTERS = 32_000;
/** A spreadsheet that is set to split at semicolons or tabs, or to trim, begins a cell at each of these places too. */
const INNER_FORMULA = /(?<=[;\t\n]|^ )[ "]{0,99}(?=[=+\-@＝＋－＠])/g;
/** What a spreadsheet would turn into a number, a date or a truth value, and show otherwise: `007`, `1e5`, `MAR-1`. */
const CONVERTED =
  /^(?![1-9]\d{0,10}$)(\.?\d[\d .,:/e+%-]*|true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ /-]?\d+)$/i;
const LISTS: readonly unknown[] = ['groups', 'approvers', 'within', 'barred', 'rules'] satisfies (keyof AuditRow)[];

/** Takes the next row only when the output has room for it. */
export function writeRows(rows: AsyncIterable<AuditRow>, format: Format, output: NodeJS.WritableStream): Promise<void> {
  if (format === 'jsonl') return pipeline(rows, jsonLines, output, { end: false });
  const csv = stringify({
    columns: COLUMNS,
    header: true,
    // Without it, Excel reads UTF-8 as the local code page.
    bom: true,
    record_delimiter: 'windows',
    quoted_match: /[;\t\n]/,
    escape_formulas: true,
    cast: {
      string: asText,
      boolean: (value) => asText(String(value)),
      object: (value, { column }) =>
        asText(Array.isArray(value) && LISTS.includes(column) ? value.join(', ') : JSON.stringify(value)),
    },
  });
  return pipeline(rows, csv, output, { end: false });
}

async function* jsonLines(rows: AsyncIterable<AuditRow>): AsyncGenerator<string> {
  for await (const row of rows) {
    const fields = Object.entries(row).sort(([one], [other]) => COLUMNS.indexOf(one) - COLUMNS.indexOf(other));
    yield `${printable(JSON.stringify(Object.fromEntries(fields)))}\n`;
  }
}

function asText(text: string): string {
  const shown = printableLines(text.slice(0, CELL_CHARACTERS + 1))
    .join('\n')
    .replace(INNER_FORMULA, "'$&");
  if (shown.length > CELL_CHARACTERS || text.length > CELL_CHARACTERS)
    return `${shown.slice(0, CELL_CHARACTERS)}… (cut)`;
  return CONVERTED.test(shown) ? `'${shown}` : shown;
}
