import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createSecureServer } from 'node:http2';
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
  const upstream = connect(`http://${address}`).on('error', () => {});
  const gateway = createSecureServer({ key, cert, ca, requestCert: true }).on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (headers.authorization !== `Bearer ${apiKey}`) {
      stream.respond(
        { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'wrong key' },
        { endStream: true },
      );
      return;
    }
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
    });
    stream
      .on('wantTrailers', () => stream.sendTrailers(trailers))
      .on('close', () => onward.close(8))
      .pipe(onward);
  });
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    gateway.close();
    upstream.destroy();
  });
  return `127.0.0.1:${gateway.address().port}`;
}
