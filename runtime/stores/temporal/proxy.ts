import { BlockList, isIPv4 } from 'node:net';
import type { NativeConnectionOptions } from '@temporalio/worker';

/**
 * The proxy for a server, if any. The SDK's client reads these variables by itself and its worker reads none, so this
 * chooses as the client does, and the worker is told.
 */
export function proxyFor(address: string): NativeConnectionOptions['proxy'] {
  const { grpc_proxy, https_proxy, http_proxy, no_grpc_proxy, no_proxy } = process.env;
  const named = grpc_proxy || https_proxy || http_proxy || '';
  const host = address.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  const exceptions = (no_grpc_proxy || no_proxy || undefined)?.split(',') ?? [];
  if (!URL.canParse(named) || exceptions.some((exception) => covers(exception, host))) return undefined;
  const { protocol, hostname, port, username, password } = new URL(named);
  if (protocol !== 'http:') return undefined;
  const basicAuth = { username: decodeURIComponent(username), password: decodeURIComponent(password) };
  return { type: 'http-connect', targetHost: `${hostname}:${port || 80}`, basicAuth: username ? basicAuth : undefined };
}

function covers(exception: string, host: string): boolean {
  const [, network = '', bits] = /^(.+)\/([12]?\d|3[0-2])$/.exec(exception) ?? [];
  if (!isIPv4(network) || !isIPv4(host)) return host.endsWith(exception);
  const range = new BlockList();
  range.addSubnet(network, Number(bits));
  return range.check(host);
}
