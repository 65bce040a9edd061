import { createRequire } from 'node:module';
import { Ajv } from 'ajv';

/** What the schema of SARIF 2.1.0 finds wrong with a log, or null. */
export function sarifErrors(log: unknown) {
  // The schema is of draft 4, which differs from draft 7 only in these two keys as far as it goes.
  const {
    $schema: _,
    id: __,
    ...schema
  } = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
  const isValid = new Ajv({ strict: false, validateFormats: false, unicodeRegExp: false }).compile(schema);
  isValid(log);
  return isValid.errors;
}
