import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A network between the engines and a test's server, which the test can break. */
export async function openProxy(serverUrl: string) {
  const url = new URL(serverUrl);
  const target = Number(url.port);
  const sockets = new Set();
  let trap: { text: string; sprung: () => void } | undefined;
  const listener = createServer({ noDelay: true }, (client) => {
    if (proxy.isDown) return client.destroy();
    const server = connect({ port: target, host: '127.0.0.1', noDelay: true });
    let sprung: (() => void) | undefined;
    for (const [one, other] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(one);
      one.on('error', () => {}).on('close', () => sockets.delete(one) && other.destroy());
    }
    client.on('data', (chunk) => {
      if (trap && chunk.includes(trap.text)) [sprung, trap] = [trap.sprung, undefined];
      if (!proxy.isSilent) server.write(chunk);
    });
    server.on('data', (chunk) => {
      if (!sprung) return proxy.isSilent || client.write(chunk);
      // The server says that it is ready only when it has committed.
      if (!chunk.includes('Z\0\0\0\x05I')) return;
      client.destroy();
      sprung();
    });
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  url.port = listener.address().port;
  const proxy = {
    url: url.href,
    /** Refuses new connections. */
    isDown: false,
    /** Drops all that is sent, and closes nothing. */
    isSilent: false,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    /** Lets the next statement with this text commit, and cuts its connection before the answer. */
    loseAnswer(text: string, sprung = () => {}) {
      trap = { text, sprung };
    },
    get isTrapSet() {
      return trap !== undefined;
    },
  };
  onTestFinished(() => {
    listener.close();
    proxy.cut();
  });
  return proxy;
}
