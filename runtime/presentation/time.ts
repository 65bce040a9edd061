import ms from 'ms';

/** A moment in the local time zone, as `2027-01-31` and `09:30:00`. */
export function localTime(iso: string): { day: string; clock: string } {
  const moment = new Date(iso);
  const local = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString();
  return { day: local.slice(0, 10), clock: local.slice(11, 19) };
}

/** By offset from UTC. Making a formatter for each time on a page would be the largest cost of a long one. */
const zoneNames = new Map<number, string>();

/** The local time zone at a moment, such as `GMT+1`. */
export function timeZone(iso: string): string {
  const date = new Date(iso);
  const offset = date.getTimezoneOffset();
  if (!zoneNames.has(offset)) {
    const parts = new Intl.DateTimeFormat('en', { timeZoneName: 'short' }).formatToParts(date);
    zoneNames.set(offset, parts.find(({ type }) => type === 'timeZoneName')?.value ?? '');
  }
  return zoneNames.get(offset) ?? '';
}

/** Such as `3d ago` or `in 2h`. */
export function fromNow(iso: string): string {
  const ahead = Date.parse(iso) - Date.now();
  if (Math.abs(ahead) < 1000) return 'now';
  return ahead > 0 ? `in ${ms(ahead)}` : `${ms(-ahead)} ago`;
}

export function dayAndTime(iso: string): string {
  const { day, clock } = localTime(iso);
  return `${day} ${clock} ${timeZone(iso)}`;
}

export function moment(iso: string): string {
  return `${dayAndTime(iso)} (${fromNow(iso)})`;
}
