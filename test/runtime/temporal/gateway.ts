import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createSecureServer, createServer } from 'node:http2';
import { connect as connectSocket } from 'node:net';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';

/** Stands before a server as a hosted one would: it wants TLS, a client certificate and an API key. */
export async function startGateway(address: string, folder, apiKey: string) {
  const openssl = (words) => execFileSync('openssl', words.split(' '), { cwd: folder.root, stdio: 'pipe' });
  const make = (name, more) =>
    openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -out ${name}.pem -subj /CN=${name} ${more}`,
    );
  make('authority', '-days 2');
  for (const name of ['gateway', 'client']) {
    make(
      name,
      `-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:${name}.test`,
    );
  }
  const [key, cert, ca] = ['gateway.key', 'gateway.pem', 'authority.pem'].map(folder.read);
  return relay(createSecureServer({ key, cert, ca, requestCert: true }), address, (stream, headers) => {
    if (headers.authorization === `Bearer ${apiKey}`) return true;
    const refusal = { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'wrong key' };
    stream.respond(refusal, { endStream: true });
    return false;
  });
}

/** Stands before a server and notes each call, with the bytes of its answer. `lets` may hold a call back for ever. */
export async function startMeter(upstream: string, lets = (_method: string) => true) {
  const calls = [];
  const address = await relay(createServer(), upstream, (_stream, headers) => {
    const call = { method: headers[':path'].split('/').at(-1), bytes: 0 };
    calls.push(call);
    return lets(call.method) && call;
  });
  return { address, calls };
}

/** An HTTP proxy that tunnels every connection to one server, whatever host it names, and notes that host. */
export async function startProxy(upstream: string) {
  const [host, port] = upstream.split(':');
  const tunnels = [];
  const proxy = createHttpServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push({ url, authorization: headers['proxy-authorization'] });
    const onward = connectSocket(Number(port), host, () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    pipeline(socket, onward, socket, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { address: `127.0.0.1:${proxy.address().port}`, tunnels };
}

async function relay(server, address: string, admit) {
  const upstream = connect(`http://${address}`).on('error', () => {});
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const call = admit(stream, headers);
    if (!call) return;
    const onward = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.close());
    let trailers = {};
    onward.on('trailers', (given) => {
      trailers = given;
    });
    onward.on('response', (response) => {
      if (stream.closed) return;
      const endStream = 'grpc-status' in response;
      stream.respond(response, { endStream, waitForTrailers: !endStream });
      if (!endStream) onward.pipe(stream);
      if (call !== true) onward.on('data', ({ length }) => Object.assign(call, { bytes: call.bytes + length }));
    });
    stream
      .on('wantTrailers', () => stream.sendTrailers(trailers))
      .on('close', () => onward.close(8))
      .pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    upstream.destroy();
  });
  return `127.0.0.1:${server.address().port}`;
}
