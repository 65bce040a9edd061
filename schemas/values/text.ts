/** Such as `1 kickback` or `3 kickbacks`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Controls other than tab, lone surrogates, the separators of lines and paragraphs, and the bidi controls. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/**
 * Users' text as one line that a terminal only displays: whatever could move the cursor, reorder the line or start
 * another is spelt out. The spellings are those of JSON, so a line of JSON keeps its meaning.
 */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => {
    if (character === '\n') return '\\n';
    if (character === '\r') return '\\r';
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

/** Users' text as printable lines. Print each behind a margin, so that none can pass for a line of ours. */
export function printableLines(text: string): string[] {
  return text.split(/\r?\n/).map(printable);
}

const LONGEST_QUOTE = 80;

/** A key or a name that a user gave, in quotes, and cut short so that it cannot swamp the message. */
export function quoteShort(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 1)}…` : text);
}
