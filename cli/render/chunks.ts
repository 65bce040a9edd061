import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import type { Chunk } from '../../runtime/engine/api.js';
import { placeText } from '../../runtime/presentation/places.js';
import type { Place } from '../../schemas/run/events.js';
import { printable, printableLines } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';

const { dim } = colours;
const MARGIN = `    ${dim('│')} `;
const MARGIN_WIDTH = stringWidth(MARGIN);
/** A handler that has this much waiting gets its turn, even if another has not finished. */
const MOST_WAITING = 4000;
/** The first half of a line break or of a character, whose second half is in the next chunk. */
const UNFINISHED = /[\r\ud800-\udbff]$/;

/**
 * Writes the text that handlers emit, behind a margin and under the name of its node. One handler is shown as it comes.
 * The text of others waits for its turn, so that handlers that run together do not mix their words.
 */
export class ChunkWriter {
  readonly #write: (text: string) => void;
  /** What has not been written, by node. */
  readonly #waiting = new Map<string, string>();
  #current: string | undefined;
  /** How much of the open line has been filled. Nothing between lines. */
  #column: number | undefined;

  constructor(write: (text: string) => void) {
    this.#write = write;
  }

  /** Whether anything else that is printed now would land in the middle of a line. */
  get isLineOpen(): boolean {
    return this.#column !== undefined;
  }

  add({ chunk, ...place }: Pick<Chunk, 'label' | 'item' | 'chunk'>): void {
    if (typeof chunk !== 'string' || chunk === '') return;
    const name = placeText(place);
    const text = (this.#waiting.get(name) ?? '') + chunk;
    this.#waiting.set(name, text);
    if (name !== (this.#current ?? name) && text.length < MOST_WAITING) return;
    const rest = UNFINISHED.exec(text.slice(-1))?.[0] ?? '';
    this.#show(name, text.slice(0, text.length - rest.length));
    if (rest) this.#waiting.set(name, rest);
  }

  /** The handler at this place has stopped, so the next may have its turn. */
  end(place: Place): void {
    if (placeText(place) === this.#current) this.flush();
  }

  /** Writes all that waits, and ends the line. */
  flush(): void {
    for (const [name, text] of this.#waiting) this.#show(name, text);
    this.#endLine();
    this.#current = undefined;
  }

  #show(name: string, text: string): void {
    this.#waiting.delete(name);
    if (name !== this.#current) {
      this.#endLine();
      this.#write(`  ${dim(`${printable(name)} writes:`)}\n`);
      this.#current = name;
    }
    const width = Math.max((process.stdout.columns || Number.POSITIVE_INFINITY) - MARGIN_WIDTH, 20);
    for (const [index, line] of printableLines(text).entries()) {
      if (index > 0) {
        this.#put('');
        this.#endLine();
      }
      if (line === '') continue;
      if (Number.isFinite(width)) this.#wrap(line.replaceAll('\t', '  '), width);
      else this.#put(line);
    }
  }

  /** A terminal would wrap a long line into the margin, where it could pass for one of ours. */
  #wrap(line: string, width: number): void {
    for (const [word] of line.matchAll(/ *[^ ]+| +/g)) {
      const fits = (this.#column ?? 0) + stringWidth(word) <= width;
      for (const piece of fits ? [word] : wrapAnsi(word, width, { hard: true }).split('\n')) {
        if (!fits) this.#endLine();
        this.#put(piece);
        this.#column = (this.#column ?? 0) + stringWidth(piece);
      }
    }
  }

  #put(text: string): void {
    this.#write(this.isLineOpen ? text : `${MARGIN}${text}`);
    this.#column ??= 0;
  }

  #endLine(): void {
    if (this.isLineOpen) this.#write('\n');
    this.#column = undefined;
  }
}
