import { InvalidArgumentError } from 'commander';

export function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError('Expected a number from 0 to 65535.');
  return Number(text);
}

/** An unset shell variable arrives as an empty string, which Node would take for every address. */
export function hostName(text: string): string {
  if (!/^[\w.:-]+$/.test(text)) throw new InvalidArgumentError('Expected an IP address or a host name.');
  return text;
}
