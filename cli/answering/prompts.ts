import { createInterface, type Interface } from 'node:readline';
import { type Field, kindOf, typedValue } from '../../runtime/presentation/form-fields.js';
import { printable } from '../../schemas/values/text.js';
import { CommandError } from '../process/exit.js';
import { printAside } from '../process/output.js';

/** Whether there is a person to ask. Questions go to stderr, which leaves stdout to the result. */
export function atTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Asks a person for what a command line left out. The terminal is only taken over once there is a question. */
export class Prompts {
  readonly #introduction: () => string[];
  #reader: { terminal: Interface; lines: AsyncIterator<string> } | undefined;

  constructor(introduction: () => string[]) {
    this.#introduction = introduction;
  }

  async text(question: string): Promise<string> {
    for (;;) {
      const line = await this.#line(question);
      if (line !== '') return line;
    }
  }

  /** One of the choices, by its name or number. The first is the default. */
  async choice(question: string, choices: readonly string[]): Promise<string> {
    const menu = choices.map((choice, index) => `${index + 1}) ${choice}`).join('  ');
    for (;;) {
      const line = await this.#line(`${question} ${menu} [1]`);
      const choice = choices.includes(line) ? line : choices[Number(line || 1) - 1];
      if (choice !== undefined) return choice;
      printAside('error', `expected one of ${choices.join(', ')}, or its number`);
    }
  }

  /** A value for a field, or nothing if it is optional and left blank. The engine judges whether it fits. */
  async field(field: Field): Promise<unknown> {
    const { name, required, description, fallback, type } = field;
    const kind = type === 'boolean' ? 'y/n' : kindOf(field);
    const blank = fallback === undefined ? 'optional' : `default ${JSON.stringify(fallback)}`;
    const question = `${name}${description ? `, ${description}` : ''} (${required ? kind : `${kind}, ${blank}`})`;
    const line = await (required ? this.text(question) : this.#line(question));
    return line === '' ? undefined : typedValue(line, field);
  }

  close(): void {
    this.#reader?.terminal.close();
  }

  async #line(question: string): Promise<string> {
    if (!this.#reader) {
      process.stderr.write(`${this.#introduction().join('\n')}\n\n`);
      const terminal = createInterface({ input: process.stdin, output: process.stderr });
      this.#reader = { terminal, lines: terminal[Symbol.asyncIterator]() };
    }
    this.#reader.terminal.setPrompt(`${printable(question)}: `);
    this.#reader.terminal.prompt();
    const { done, value } = await this.#reader.lines.next();
    if (!done) return value.trim();
    process.stderr.write('\n');
    throw new CommandError('interrupted', 'stopped before the answer was complete, so nothing was recorded');
  }
}
