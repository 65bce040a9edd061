import { uuid4 } from '@temporalio/workflow';
import type { RemandError } from '../../../errors.js';
import { type Command, isIrreversible, transition } from '../../../machine/index.js';
import type { Journal } from '../journal.js';
import type { Entry, Message, Offer, Reply, SentCommand } from '../protocol.js';

type Verdict = Omit<Reply, 'length'>;

/** Gives the machine the messages that arrived together. There is a verdict for each, in order. */
export function decide(
  journal: Journal,
  key: string,
  messages: readonly Message[],
): { entries: Entry[]; verdicts: Verdict[] } {
  // An engine gives up the offer that came with an outcome once the run no longer waits for that outcome.
  const heard = messages.map((message) => {
    const { command } = message;
    const isUnwanted = command?.type === 'settle' && !journal.state.executions.has(command.execution);
    return isUnwanted ? { ...message, offer: undefined } : message;
  });
  // Outcomes and answers are all heard before anything starts on the strength of one of them.
  const ordered =
    heard.length === 1
      ? heard
      : [
          ...heard.map((message) => ({ ...message, offer: undefined })),
          ...heard.filter(({ offer }) => offer).map(({ from, offer }) => ({ from, offer })),
        ];
  const turns = ordered.map((message) => turn(journal, key, message));
  return {
    entries: turns
      .map(({ entry }) => entry)
      .filter(({ events, offer, brings }) => events.length > 0 || offer || brings),
    verdicts: turns.map(({ verdict }) => verdict),
  };
}

function turn(journal: Journal, key: string, message: Message): { entry: Entry; verdict: Verdict } {
  const { from, command, offer } = message;
  const { state } = journal;
  const brings = message.brings && !journal.has(message.brings.digest) ? message.brings : undefined;
  if (brings) journal.keep(brings);
  if (command?.type === 'migrate' && command.seq !== state.seq) {
    return { entry: { events: [], brings }, verdict: { isStale: true } };
  }
  const now = Date.now();
  const drive =
    offer && stands(journal, offer, from) ? { slots: offer.slots, code: journal.plan(offer.code) } : undefined;
  const { events, effects, error } = transition(
    state,
    command ? received(journal, command) : (offer?.verified ?? { type: 'tick' }),
    { now, nextId: () => uuid4().slice(0, 8) + key, drive },
  );
  const verify = effects.filter((effect) => effect.type === 'verify');
  const receipt = offer && {
    id: offer.id,
    now,
    isDeclined: drive ? undefined : true,
    verify: verify.length > 0 ? verify : undefined,
  };
  const entry = { events, from, brings, offer: receipt };
  journal.assign(entry);
  return { entry, verdict: { error: error && describe(error) } };
}

/** One engine drives a run at a time. An old offer starts no irreversible step, and vouches for no file. */
function stands({ state, assignees }: Journal, { until, verified }: Offer, from: string | undefined): boolean {
  if ([...state.executions.keys()].some((execution) => assignees.get(execution) !== from)) return false;
  return Date.now() <= until || !(verified || state.plan.manifest.nodes.some(isIrreversible));
}

function received(journal: Journal, command: SentCommand): Command {
  if (command.type !== 'migrate') return command;
  const { digest, incompatible, by } = command;
  return { type: 'migrate', plan: journal.plan(digest), incompatible: new Map(incompatible), by };
}

function describe({ code, message, details: { request, ...details } }: RemandError): Reply['error'] {
  return { code, message, details, requestId: request?.id };
}
