import { printable } from '../../schemas/values/text.js';

/** Names or labels in a sentence, such as "a, b or c". */
export function listed(names: readonly string[], word: 'and' | 'or' = 'and'): string {
  const type = word === 'and' ? 'conjunction' : 'disjunction';
  return new Intl.ListFormat('en-GB', { type }).format(names.map(printable));
}
