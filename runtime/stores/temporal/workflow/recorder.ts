import { proxyActivities, proxyLocalActivities, proxySinks, sleep, workflowInfo } from '@temporalio/workflow';
import { Journal, lineOf } from '../journal.js';
import { type Activities, CHUNK_CHARACTERS, type Entry, type Generation } from '../protocol.js';

type Sinks = { remand: { diverged(offset: number): void } };

const { record } = proxyLocalActivities<Activities>({ startToCloseTimeout: '30s' });
const { carry } = proxyActivities<Activities>({ startToCloseTimeout: '30s', retry: { maximumInterval: '10s' } });
const sinks = proxySinks<Sinks>();

/** All that a workflow task records goes to the server in one message, of 4 MB at most. */
const TASK_CHARACTERS = 2 * CHUNK_CHARACTERS;

/** Writes the log into the workflow's history, where engines read it without a worker. */
export class Recorder {
  journal = new Journal();
  text: string;
  readonly #generation: Generation;
  #sinceBreak = 0;

  constructor(generation: Generation) {
    this.#generation = generation;
    this.text = generation.head;
  }

  get length(): number {
    return this.text.length;
  }

  /** Copies the log from the execution before, which Temporal deletes when its retention ends. */
  async load(): Promise<void> {
    const { continuedFromExecutionRunId: previous = '' } = workflowInfo();
    while (this.length < this.#generation.length) this.text += await carry(previous, this.length);
    this.#refold();
  }

  /**
   * Stores entries that the journal has already taken, and gives what the log holds for them. That differs only when
   * a later release replays the run and decides otherwise: then what was recorded stands.
   */
  async record(entries: readonly Entry[]): Promise<readonly Entry[]> {
    const line = lineOf(entries);
    const after = this.length;
    const isUnprompted = entries.some(({ from }) => from === undefined);
    const unprompted = isUnprompted ? { key: this.#generation.key, after, length: after + line.length } : undefined;
    let recorded = '';
    do {
      const chunk = line.slice(recorded.length, recorded.length + CHUNK_CHARACTERS);
      if (this.#sinceBreak + chunk.length > TASK_CHARACTERS) {
        await sleep(1);
        this.#sinceBreak = 0;
      }
      const stored = await record(chunk, unprompted);
      this.#sinceBreak += stored.length;
      recorded += stored;
    } while (recorded !== '' && !recorded.endsWith('\n'));
    this.text += recorded;
    if (recorded === line) return entries;
    sinks.remand.diverged(after);
    this.#refold();
    return entriesIn(recorded);
  }

  #refold(): void {
    this.journal = new Journal();
    for (const entry of entriesIn(this.text)) this.journal.add(entry);
  }
}

function entriesIn(text: string): Entry[] {
  return text.split('\n').flatMap((line): Entry[] => (line === '' ? [] : JSON.parse(line)));
}
