import { basePathSchema, webAddressSchema } from '../../runtime/presentation/links.js';
import { usageError } from '../process/exit.js';
import { printAside } from '../process/output.js';
import { isEveryAddress } from './listen.js';

export function addressOf(flag: string, text: string): URL {
  const { data, error } = webAddressSchema.safeParse(text);
  if (!data) throw usageError(`${flag}: ${error?.issues[0]?.message}`);
  return data;
}

/** Where people reach the inbox, if `--url` says. */
export function publicAddress({ url, host }: { url?: string; host: string }): URL | undefined {
  if (url === undefined) {
    if (isEveryAddress(host))
      printAside('warning', "without --url, only the names of this machine's loopback are answered");
    return undefined;
  }
  const address = addressOf('--url', url);
  if (address.search || address.hash || !basePathSchema.safeParse(address.pathname).success) {
    throw usageError('--url: expected a host and at most a plain path, such as https://ops.example.com/approvals');
  }
  return address;
}
