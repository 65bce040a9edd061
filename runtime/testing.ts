import type { Duration } from '../schemas/declaration/duration.js';
import type { Answer } from '../schemas/run/answers.js';
import type { Place } from '../schemas/run/events.js';
import { isOpen, type Request, type Run, type Wait } from '../schemas/run/views.js';
import type { DelegateOptions, Engine, EngineOptions, LoggedEvent } from './engine/api.js';
import { CoreEngine } from './engine/engine.js';
import type { App, NeedsServices, ServicesOption } from './services.js';
import { IN_MEMORY } from './stores/sqlite/database.js';
import { openStore } from './stores/sqlite/index.js';
import { nextDue, SkippingClock } from './testing-clock.js';
import { defaultPerson } from './testing-people.js';
import type { Workflow } from './workflow.js';

type Unsigned<Given> = Given extends Answer ? Omit<Given, 'by'> & { by?: string } : never;

/** An answer, or the handing on of a seat. `by` defaults to `'tester'`, or to the next named person who is asked. */
export type TestAnswer = Unsigned<Answer> | { delegate: Omit<DelegateOptions, 'by'>; by?: string };

export interface TestOptions extends Pick<EngineOptions, 'onEvent' | 'onChunk'> {
  /** Decides each request in place, and is asked again while a quorum is short. Returning nothing is silence. */
  answer?: ((request: Request) => TestAnswer | undefined | Promise<TestAnswer | undefined>) | undefined;
  /** Gives the message for each wait that has begun, which is sent with that wait's key. Returning nothing is silence. */
  send?: ((wait: Wait) => unknown) | undefined;
  /** When all are silent, jumps to the next end of a wait, deadline or escalation. A duration is the most to skip in all. */
  skipTime?: boolean | Duration | undefined;
  /** Who starts the run. */
  by?: string | undefined;
}

/** Runs a workflow in memory, on the real engine, until it ends or nothing moves it on. */
export function run<Input, Outputs, Services extends object = object>(
  workflow: Workflow<Input, Outputs> & NeedsServices<Services>,
  input: NoInfer<Input>,
  options?: TestOptions & { services?: ServicesOption<NoInfer<Services>> | undefined },
): Promise<Run<Outputs>>;
export async function run(
  workflow: Workflow,
  input: unknown,
  options: TestOptions & Pick<App, 'services'> = {},
): Promise<Run<unknown>> {
  const { by = 'starter', onEvent, onChunk, services, skipTime } = options;
  const clock = new SkippingClock(skipTime);
  const listen = (event: LoggedEvent): unknown => {
    // The engine sits through a back-off, so that is skipped as it begins.
    if ('retryAt' in event && event.retryAt !== undefined) clock.skipTo(Date.parse(event.retryAt));
    return onEvent?.(event);
  };
  const engineOptions = { workflows: [workflow], onEvent: listen, onChunk, services };
  const engine = new CoreEngine(engineOptions, () => openStore(IN_MEMORY, clock.now));
  try {
    let current: Run<unknown> = await engine.start(workflow, input, { by });
    // The requests and waits that have got nothing new. They are asked again once time has passed.
    const silent = new Set<string>();
    for (;;) {
      const requests = firstNode(current.requests.filter(({ id }) => !silent.has(id)));
      const waits = firstNode(current.waits.filter((wait) => wait.until === undefined && !silent.has(idOf(wait))));
      if (requests.length > 0) await answerAll(engine, requests, options, silent);
      else if (waits.length > 0) await sendAll(engine, current.id, waits, options, silent);
      else if (skipTime && clock.skipTo(nextDue(current))) silent.clear();
      else return current;
      current = await engine.resume(current.id);
    }
  } finally {
    await engine.close();
  }
}

/** All the items of a node are taken together, since reading the run after each would cost the square of their number. */
function firstNode<Placed extends Place>(places: readonly Placed[]): Placed[] {
  return places.filter(({ label }) => label === places[0]?.label);
}

function idOf({ label, item, round }: Wait): string {
  return JSON.stringify([label, item, round]);
}

async function answerAll(
  engine: Engine,
  requests: readonly Request[],
  { answer }: TestOptions,
  silent: Set<string>,
): Promise<void> {
  for (const { id } of requests) {
    // An earlier answer may have closed it, or spent from a budget that it shows.
    const request = await engine.request(id);
    const given = isOpen(request) ? await answer?.(request) : undefined;
    if (given !== undefined) await give(engine, request, given);
    if (progressOf(await engine.request(id)) === progressOf(request)) silent.add(id);
  }
}

function give(engine: Engine, request: Request, given: TestAnswer): Promise<unknown> {
  const { id } = request;
  if ('delegate' in given) {
    const by = given.by ?? given.delegate.from ?? defaultPerson(request, undefined).by;
    return engine.delegate(id, { ...given.delegate, by });
  }
  const { by, groups } = given;
  return engine.answer(id, { ...given, ...(by === undefined ? defaultPerson(request, groups) : { by }) });
}

function progressOf({ answers, delegations = [] }: Request): string {
  return JSON.stringify([answers.length, delegations.map(({ from, to }) => [from, to])]);
}

async function sendAll(
  engine: Engine,
  runId: string,
  waits: readonly Wait[],
  { send }: TestOptions,
  silent: Set<string>,
): Promise<void> {
  for (const wait of waits) {
    const value = await send?.(wait);
    if (value === undefined) silent.add(idOf(wait));
    else await engine.send(runId, wait.label, value, { key: wait.key, by: 'tester' });
  }
}
