import {
  allHandlersFinished,
  condition,
  defineUpdate,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import { changesListings, statusOf } from '../../../machine/index.js';
import { CHUNK_CHARACTERS, type Generation, type Message, type Reply, UPDATE_NAME } from '../protocol.js';
import { attributesOf, summaryOf } from '../summary.js';
import { decide } from './decide.js';
import { Dispatcher } from './dispatcher.js';
import { Recorder } from './recorder.js';

/** Each new process replays one execution, so they are kept short. Temporal allows 51,200 events and 50 MB. */
const MOST_EVENTS = 3000;
const MEGABYTE = 1024 * 1024;

/** One workflow execution: it takes messages in turn, and records what the machine makes of them. */
export class Life {
  readonly #generation: Generation;
  readonly #recorder: Recorder;
  readonly #dispatcher: Dispatcher;
  readonly #inbox: { message: Message; reply?: (reply: Reply) => void }[] = [];

  constructor(generation: Generation) {
    this.#generation = generation;
    this.#recorder = new Recorder(generation);
    this.#dispatcher = new Dispatcher(generation, (message) => this.post(message));
    setHandler(
      defineUpdate<Reply, [Message]>(UPDATE_NAME),
      (message) => new Promise<Reply>((reply) => this.#inbox.push({ message, reply })),
    );
  }

  post(message: Message): void {
    this.#inbox.push({ message });
  }

  async live(): Promise<void> {
    await this.#recorder.load();
    const carriedBytes = workflowInfo().historySize;
    const hasMail = (): boolean => this.#inbox.length > 0;
    for (;;) {
      while (hasMail()) await this.#takeMail();
      const isOver = this.#isOver();
      if (isOver || isLong(carriedBytes)) {
        await condition(() => hasMail() || allHandlersFinished());
        if (!hasMail()) return isOver ? undefined : this.#continue();
      } else {
        this.#dispatcher.follow(this.#recorder.journal);
        await condition(hasMail);
      }
    }
  }

  async #takeMail(): Promise<void> {
    const mail = this.#inbox.splice(0);
    const messages = mail.map(({ message }) => message);
    const status = statusOf(this.#recorder.journal.state);
    const { entries, verdicts } = decide(this.#recorder.journal, this.#generation.key, messages);
    const recorded = await this.#recorder.record(entries);
    const { state } = this.#recorder.journal;
    if (statusOf(state) !== status || recorded.some(({ events }) => events.some(changesListings))) {
      upsertMemo({ remand: summaryOf(state) });
      upsertSearchAttributes(attributesOf(state));
    }
    if (messages.some(({ offer }) => offer)) this.#dispatcher.heardFromDriver();
    for (const [index, { reply }] of mail.entries()) reply?.({ ...verdicts[index], length: this.#recorder.length });
  }

  /** A failed run that can be retried stays open, since Temporal deletes what has closed. */
  #isOver(): boolean {
    const { end, executions, lost } = this.#recorder.journal.state;
    return end !== undefined && !end.retryable && executions.size === 0 && lost.size === 0;
  }

  #continue(): Promise<never> {
    const { journal, text } = this.#recorder;
    const next = makeContinueAsNewFunc<(generation: Generation) => Promise<void>>({
      memo: { remand: summaryOf(journal.state) },
      typedSearchAttributes: attributesOf(journal.state),
    });
    return next({ key: this.#generation.key, head: text.slice(0, CHUNK_CHARACTERS), length: text.length });
  }
}

/** The more there is to carry, the longer it waits, so that all the executions of a run stay linear in its log. */
function isLong(carriedBytes: number): boolean {
  const { historyLength, historySize } = workflowInfo();
  const room = Math.min(4 * MEGABYTE + 2 * carriedBytes, 16 * MEGABYTE);
  return historyLength > MOST_EVENTS || historySize > carriedBytes + room;
}
