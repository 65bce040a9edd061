import type { LoggedEvent } from '../../runtime/engine/api.js';
import { valueText } from '../../runtime/presentation/subject.js';
import { localTime, timeZone } from '../../runtime/presentation/time.js';
import { isOpen, type Request, type Run } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { command } from './command.js';
import { EventFormatter } from './event.js';
import { changedCodeAdvice, outcomeLines, statusWord } from './outcome.js';
import { answerLines, requestLines } from './request.js';
import { abridged, columns, paragraphs, quoted, runName } from './text.js';

const { bold, dim } = colours;
const INPUT_LINES = 20;

export function headline({ workflow, id }: Pick<Run, 'workflow' | 'id'>): string {
  return `${bold(printable(workflow))} ${dim(`· ${runName(id)}`)}`;
}

/** A run's input, events and budgets, then its status and what to do next. */
export function timelineLines(run: Run, events: readonly LoggedEvent[], store: StoreOptions): string[] {
  const input = run.input === undefined || valueText(run.input) === '{}\n' ? [] : quoted(valueText(run.input));
  const budgets = run.budgets.map(({ on, label, max, left }) => [
    label === undefined ? 'the workflow' : `${on} ${printable(label)}`,
    `${left} of ${counted(max, 'kickback')} left`,
  ]);
  const isSettled = run.ended && run.failures.length + run.warnings.length === 0;
  return paragraphs([
    [`${headline(run)} ${dim('·')} ${statusWord(run.status)}`],
    titled('Input', abridged(input, INPUT_LINES, command(store, 'show', run.id, '--json'))),
    eventLines(events),
    titled('Budgets', columns(budgets, '  ')),
    isSettled ? [] : outcomeLines(run, store, 'whole'),
  ]);
}

export function requestPage(request: Request, store: StoreOptions): string[] {
  return paragraphs([
    [headline({ workflow: request.workflow, id: request.runId })],
    requestLines(request, store, 'whole'),
    isOpen(request) ? answerLines(request, store) : [],
    changedCodeAdvice(request, request.runId, store),
  ]);
}

function titled(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [dim(title), ...lines] : [];
}

function eventLines(events: readonly LoggedEvent[]): string[] {
  const formatter = new EventFormatter();
  const unfinished = unfinishedStarts(events);
  let lastDay: string | undefined;
  return events.flatMap((event) => {
    const { day, clock } = localTime(event.at);
    const lines = formatter.lines(event, `  ${dim(clock)}  `, ' '.repeat(clock.length + 4));
    if (lines.length === 0 || (event.type === 'node-started' && !unfinished.has(event))) return [];
    const heading = day === lastDay ? [] : [dim(`${day} ${timeZone(event.at)}`)];
    lastDay = day;
    return [...heading, ...lines];
  });
}

/** The last event of each node. A `node-started` is printed only if it is one of these, so still running. */
function unfinishedStarts(events: readonly LoggedEvent[]): Set<LoggedEvent> {
  const lastEvents = new Map<string, LoggedEvent>();
  for (const event of events) if ('label' in event) lastEvents.set(event.label, event);
  return new Set(lastEvents.values());
}
