import type { LoggedEvent } from '../../runtime/engine/api.js';
import { toolLayout } from '../../runtime/presentation/calls.js';
import { itemOf, sumUpItems } from '../../runtime/presentation/items.js';
import { keysText } from '../../runtime/presentation/places.js';
import { valueText } from '../../runtime/presentation/subject.js';
import { localTime, timeZone } from '../../runtime/presentation/time.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import { isOpen, type Request, type Run } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { command } from './command.js';
import { EventFormatter } from './event.js';
import { countLines } from './items.js';
import { changedCodeAdvice, outcomeLines } from './outcome.js';
import { answerLines, requestLines } from './request.js';
import { statusWord } from './status.js';
import { abridged, columns, paragraphs, quoted, runName } from './text.js';

const { bold, dim } = colours;
const INPUT_LINES = 20;

export function headline({ workflow, id }: Pick<Run, 'workflow' | 'id'>): string {
  return `${bold(printable(workflow))} ${dim(`· ${runName(id)}`)}`;
}

/** A run's input, events and budgets, then its status and what to do next. */
export function timelineLines(
  run: Run,
  manifest: Manifest,
  events: readonly LoggedEvent[],
  store: StoreOptions,
): string[] {
  const input = run.input === undefined || valueText(run.input) === '{}\n' ? [] : quoted(valueText(run.input));
  const isSettled = run.ended && run.failures.length + run.warnings.length === 0;
  return paragraphs([
    [`${headline(run)} ${dim('·')} ${statusWord(run.status)}`],
    titled('Input', abridged(input, INPUT_LINES, command(store, 'show', run.id, '--json'))),
    eventLines(events, manifest),
    titled('Budgets', columns(budgetRows(run, manifest), '  ')),
    titled('Calls', columns(callRows(run, manifest), '  ')),
    isSettled ? countLines(run.nodes, true) : outcomeLines(run, manifest, store, 'whole'),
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

function eventLines(events: readonly LoggedEvent[], manifest: Manifest): string[] {
  const formatter = new EventFormatter();
  const unfinished = unfinishedStarts(events.filter(({ type }) => type !== 'once-stored'));
  let lastDay: string | undefined;
  return sumUpItems(events, toolLayout([manifest])).flatMap((entry) => {
    const { event } = entry;
    const { day, clock } = localTime(event.at);
    const lines = formatter.lines(entry, `  ${dim(clock)}  `, ' '.repeat(clock.length + 4));
    const isStart = event.type === 'node-started' || event.type === 'undo-started';
    if (lines.length === 0 || (isStart && !unfinished.has(event))) return [];
    const heading = day === lastDay ? [] : [dim(`${day} ${timeZone(event.at)}`)];
    lastDay = day;
    return [...heading, ...lines];
  });
}

/** The last event of each node. A start is printed only if it is one of these, so still running. */
function unfinishedStarts(events: readonly LoggedEvent[]): Set<LoggedEvent> {
  const lastEvents = new Map<string, LoggedEvent>();
  for (const event of events) if ('label' in event) lastEvents.set(JSON.stringify([event.label, itemOf(event)]), event);
  return new Set(lastEvents.values());
}

function callRows(run: Run, { nodes }: Manifest): string[][] {
  const left = new Map(run.nodes.map(({ label, callsLeft }) => [label, callsLeft]));
  return nodes.flatMap((node) =>
    node.kind === 'tool'
      ? [[printable(node.label), `${left.get(node.label) ?? node.maxCalls} of ${counted(node.maxCalls, 'call')} left`]]
      : [],
  );
}

/** Items that have as much left of a budget share a row. */
function budgetRows({ budgets }: Run, { nodes }: Manifest): string[][] {
  const inScopes = new Set(nodes.flatMap(({ label, scope }) => (scope === undefined ? [] : [label])));
  const rows = new Map<string, { budget: Run['budgets'][number]; keys: string[] }>();
  for (const budget of budgets) {
    const id = JSON.stringify([budget.label, budget.left]);
    const row = rows.get(id) ?? { budget, keys: [] };
    if (budget.item !== undefined) row.keys.push(budget.item);
    rows.set(id, row);
  }
  const spent = new Set(budgets.flatMap(({ label, item }) => (item === undefined ? [] : [label])));
  return [...rows.values()].map(({ budget: { on, label, max, left }, keys }) => {
    const whose = keys.length > 0 ? keysText(keys) : `each ${spent.has(label) ? 'other ' : ''}item`;
    const name =
      label === undefined ? 'the workflow' : `${on} ${printable(label)}${inScopes.has(label) ? ` for ${whose}` : ''}`;
    return [name, `${left} of ${counted(max, 'kickback')} left`];
  });
}
