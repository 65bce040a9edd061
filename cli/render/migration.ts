import type { Migration } from '../../runtime/engine/api.js';
import { placesText } from '../../runtime/presentation/places.js';
import { joined } from '../../runtime/presentation/terms.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Run } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { changeLines } from './changes.js';
import { outcomeLines } from './outcome.js';
import { columns, paragraphs } from './text.js';
import { headline } from './timeline.js';

const { dim, green, yellow } = colours;

export function migrationLines(migration: Migration, run: Run, manifest: Manifest, store: StoreOptions): string[] {
  const { from, to, kept, voided, askedAgain, added, removed, changes, dryRun } = migration;
  if (from === to && voided.length === 0) return [`${headline(run)} is up to date.`];
  const row = (title: string, labels: string[]): string[][] => (labels.length > 0 ? [[title, joined(labels)]] : []);
  const redone = new Map<string, { places: Migration['voided']; reason: string }>();
  for (const place of voided.filter(({ label }) => !removed.includes(label))) {
    const id = `${place.label} ${place.reason}`;
    const group = redone.get(id) ?? { places: [], reason: place.reason };
    group.places.push(place);
    redone.set(id, group);
  }
  const rows = [
    ...row(
      green('keep'),
      kept.filter((label) => !askedAgain.includes(label)),
    ),
    ...row(yellow('ask again'), askedAgain),
    ...[...redone.values()].map(({ places, reason }) => [
      yellow('redo'),
      `${placesText(places)} ${dim(`(${printable(reason)})`)}`,
    ]),
    ...row('add', added),
    ...row('remove', removed),
  ];
  return paragraphs([
    [`${headline(run)} ${dryRun ? 'would be migrated like this' : 'is migrated'}`, ...columns(rows, '  ')],
    changeLines(changes),
    dryRun ? [] : outcomeLines(run, manifest, store),
  ]);
}
