import { clearLine, cursorTo } from 'node:readline';
import wrapAnsi from 'wrap-ansi';
import { colours } from './output.js';

/** A line at the foot of a terminal that is rewritten in place, and makes way for whatever handlers print. */
export class StatusLine {
  #restore: (() => void) | undefined;

  show(text: string): void {
    this.clear();
    const { stdout, stderr } = process;
    const [line] = wrapAnsi(text, (stdout.columns || 80) - 1, { hard: true, trim: false }).split('\n');
    stdout.write(colours.dim(line));
    const writers = [stdout, stderr].map((stream) => ({ stream, write: stream.write }));
    this.#restore = () => {
      for (const { stream, write } of writers) stream.write = write;
    };
    for (const { stream, write } of writers) {
      stream.write = (...parts: unknown[]): boolean => {
        this.clear();
        return Reflect.apply(write, stream, parts);
      };
    }
  }

  clear(): void {
    if (!this.#restore) return;
    this.#restore();
    this.#restore = undefined;
    cursorTo(process.stdout, 0);
    clearLine(process.stdout, 0);
  }
}
