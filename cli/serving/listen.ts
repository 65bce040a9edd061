import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6 } from 'node:net';
import { messageOf } from '../../runtime/errors.js';
import { toNodeHandler } from '../../runtime/inbox/node.js';
import { CommandError } from '../process/exit.js';

const GRACE_MS = 2000;

interface Listener {
  /** Where this machine reaches it. */
  url: URL;
  /** Lets responses finish for a moment. */
  close(): Promise<void>;
}

export function isEveryAddress(host: string): boolean {
  return host === '0.0.0.0' || host === '::';
}

/** The handler is made once the port is known. */
export async function listen(
  host: string,
  port: number,
  handlerAt: (url: URL) => (request: Request) => Promise<Response>,
): Promise<Listener> {
  const server = createServer();
  await once(server.listen(port, host), 'listening').catch((thrown: NodeJS.ErrnoException) => {
    const reason = thrown.code === 'EADDRINUSE' ? 'it is in use, so choose another with --port' : messageOf(thrown);
    throw new CommandError('listen-failed', `cannot listen on port ${port} of ${host}: ${reason}`);
  });
  const address = server.address();
  const name = isEveryAddress(host) ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;
  const url = new URL(`http://${name}:${typeof address === 'object' ? address?.port : port}`);
  server.on('request', toNodeHandler(handlerAt(url)));
  return {
    url,
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}
