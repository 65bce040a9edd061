import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import { onTestFinished } from 'vitest';
import { inspect } from './server.js';

const ENCODING = 'binary/encrypted';

/** A payload codec with a key of its own, as Temporal's samples write one. */
export function cipher() {
  const key = randomBytes(32);
  const encrypt = ({ metadata, data }) => {
    const nonce = randomBytes(12);
    const aes = createCipheriv('aes-256-gcm', key, nonce);
    const text = Buffer.concat([aes.update(serialize({ metadata, data })), aes.final()]);
    return { metadata: { encoding: Buffer.from(ENCODING) }, data: Buffer.concat([nonce, aes.getAuthTag(), text]) };
  };
  const decrypt = (payload) => {
    const { metadata, data } = payload;
    if (Buffer.from(metadata.encoding).toString() !== ENCODING) return payload;
    const aes = createDecipheriv('aes-256-gcm', key, data.subarray(0, 12)).setAuthTag(data.subarray(12, 28));
    return deserialize(Buffer.concat([aes.update(data.subarray(28)), aes.final()]));
  };
  return { encode: async (payloads) => payloads.map(encrypt), decode: async (payloads) => payloads.map(decrypt) };
}

/** Offers a codec over HTTP, as Temporal's CLI and UI expect one. */
export async function startCodecServer(codec, authorization: string) {
  const mapBytes = (map) => (payload) => ({
    metadata: Object.fromEntries(Object.entries(payload.metadata).map(([name, value]) => [name, map(value)])),
    data: map(payload.data),
  });
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== authorization) return void response.writeHead(401).end();
    const given = (await json(request)).payloads.map(mapBytes((text) => Buffer.from(text, 'base64')));
    const made = await codec[request.url.slice(1)](given);
    response.end(JSON.stringify({ payloads: made.map(mapBytes((bytes) => Buffer.from(bytes).toString('base64'))) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Every byte that the server gives of a run's workflows, as text. */
export async function rawHistories(place, runId: string) {
  const messages = (await inspect(place, runId)).flatMap(({ info, events }) => [info, ...events]);
  const bytes = messages.map((message) => message.constructor.encode(message).finish());
  return Buffer.concat(bytes).toString('latin1');
}
