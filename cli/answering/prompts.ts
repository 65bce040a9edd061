import { createInterface, type Interface } from 'node:readline';
import { type Field, kindOf, typedValue } from '../../runtime/presentation/form-fields.js';
import { keyText } from '../../runtime/presentation/places.js';
import type { Json } from '../../schemas/values/json.js';
import { RoundedNumberError } from '../../schemas/values/json-text.js';
import { printable } from '../../schemas/values/text.js';
import { CommandError } from '../process/exit.js';
import { printAside } from '../process/output.js';
import { ItemMenu } from './item-menu.js';

/** Whether there is a person to ask. Questions go to stderr, which leaves stdout to the result. */
export function atTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Lines of a paste follow each other faster than this, and lines that someone types do not. */
const PASTE_GAP_MS = 30;
const PREVIEW = /^.{0,60}/su;

/** Asks a person for what a command line left out. The terminal is only taken over once there is a question. */
export class Prompts {
  readonly #introduction: () => string[];
  #terminal: Interface | undefined;
  #isClosed = false;

  constructor(introduction: () => string[]) {
    this.#introduction = introduction;
  }

  /** Text that is not blank, exactly as it was typed. */
  async text(question: string): Promise<string> {
    for (;;) {
      const text = await this.#ask(question);
      if (text.trim() !== '') return text;
    }
  }

  /** One of the choices, by its name or number. The first is the default. */
  async choice(question: string, choices: readonly string[]): Promise<string> {
    const menu = choices.map((choice, index) => `${index + 1}) ${choice}`).join('  ');
    for (;;) {
      const text = (await this.#ask(`${question} ${menu} [1]`)).trim();
      const choice = choices.includes(text) ? text : choices[Number(text || 1) - 1];
      if (choice !== undefined) return choice;
      printAside('error', `expected one of ${choices.join(', ')}, or its number`);
    }
  }

  /** Some of the keys, or nothing for all of them. */
  async someItems(question: string, keys: readonly string[]): Promise<string[] | undefined> {
    const picked = await this.#pick(`${question} (several with commas) [all]`, keys, () => true);
    return picked.length > 0 ? picked : undefined;
  }

  /** One of the keys. There is no default. */
  async oneItem(question: string, keys: readonly string[]): Promise<string | undefined> {
    return (await this.#pick(question, keys, ({ length }) => length === 1))[0];
  }

  async #pick(question: string, keys: readonly string[], isEnough: (picked: string[]) => boolean): Promise<string[]> {
    const menu = new ItemMenu(keys);
    this.#open();
    process.stderr.write(`${menu.lines().join('\n')}\n`);
    for (;;) {
      const { picked, unknown } = menu.read(await this.#ask(question));
      if (unknown === undefined && isEnough(picked)) return picked;
      printAside(
        'error',
        unknown === undefined ? 'expected one of the items' : `${keyText(unknown)} is none of the items`,
      );
    }
  }

  /** A value for a field. Left blank, that is the one `offered`, or nothing. The engine judges whether it fits. */
  async field(field: Field, offered?: Json): Promise<unknown> {
    const { name, required, description, fallback, hasComputedDefault, type, choices, nullable, takesEmpty } = field;
    const kind = `${type === 'boolean' ? 'y/n' : kindOf(field)}${nullable ? ' or null' : ''}${takesEmpty ? ' or ""' : ''}`;
    const unshown = hasComputedDefault ? 'computed if left blank' : 'optional';
    const blank = fallback === undefined ? unshown : `default ${JSON.stringify(fallback)}`;
    const ifBlank = offered === undefined ? !required && blank : `Enter keeps ${preview(offered)}`;
    const question = `${name}${description ? `, ${description}` : ''} (${ifBlank ? `${kind}, ${ifBlank}` : kind})`;
    for (;;) {
      const text = await (ifBlank ? this.#ask(question) : this.text(question));
      if (text.trim() === '') return offered;
      try {
        return typedValue(type === 'string' && !choices ? text : text.trim(), field);
      } catch (error) {
        if (!(error instanceof RoundedNumberError)) throw error;
        printAside('error', error.message);
      }
    }
  }

  close(): void {
    this.#terminal?.close();
  }

  /** All that was entered at one prompt. The lines of a paste are one answer, and never answers to later questions. */
  #ask(question: string): Promise<string> {
    const terminal = this.#open();
    return new Promise((resolve, reject) => {
      const lines: string[] = [];
      let timer: NodeJS.Timeout | undefined;
      const onLine = (line: string): void => {
        lines.push(line);
        terminal.setPrompt('');
        clearTimeout(timer);
        timer = setTimeout(() => {
          // The last line of a paste may still be waiting for Enter.
          if (terminal.line !== '') return;
          terminal.off('line', onLine).off('close', onClose);
          resolve(lines.join('\n'));
        }, PASTE_GAP_MS);
      };
      const onClose = (): void => {
        process.stderr.write('\n');
        reject(new CommandError('interrupted', 'stopped before the answer was complete, so nothing was recorded'));
      };
      if (this.#isClosed) return onClose();
      terminal.on('line', onLine).once('close', onClose);
      terminal.setPrompt(`${printable(question)}: `);
      terminal.prompt();
    });
  }

  #open(): Interface {
    if (this.#terminal) return this.#terminal;
    process.stderr.write(`${this.#introduction().join('\n')}\n\n`);
    this.#terminal = createInterface({ input: process.stdin, output: process.stderr }).once('close', () => {
      this.#isClosed = true;
    });
    return this.#terminal;
  }
}

/** The request above the prompt has the whole value. */
function preview(value: Json): string {
  const text = JSON.stringify(value);
  const start = PREVIEW.exec(text)?.[0];
  return start === text ? text : `${start}…`;
}
