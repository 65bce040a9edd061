import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { HttpError } from './http-error.js';

/** Describe the bytes that were sent, which a body parser has replaced. */
const FRAMING = ['content-length', 'content-encoding', 'transfer-encoding'];

/** The inbox as a listener for `node:http`, Express or Connect. A body parser may come before it. */
export function toNodeHandler(
  inbox: (request: Request) => Promise<Response>,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  return getRequestListener(
    (request, { incoming }) => {
      const isParsed = incoming.readableEnded && !['GET', 'HEAD', 'TRACE'].includes(request.method);
      return inbox(isParsed ? withParsedBody(request, incoming) : request);
    },
    // Users' code runs in this process, and must find Node's own `Request` and `Response`.
    { overrideGlobalObjects: false },
  );
}

function withParsedBody({ url, method, headers: sent }: Request, incoming: object): Request {
  const headers = new Headers(sent);
  for (const name of FRAMING) headers.delete(name);
  // What this throws reaches whoever reads the body, so the inbox refuses it in its own words.
  const body = new ReadableStream({
    pull(controller) {
      controller.enqueue(bytesOf(incoming, sent));
      controller.close();
    },
  });
  return new Request(url, { method, headers, body, duplex: 'half' });
}

/** NestJS and Cloud Functions keep the bytes in `rawBody`. Otherwise what the parser made of them is encoded again. */
function bytesOf(incoming: object, headers: Headers): Uint8Array {
  const body: unknown = Reflect.get(incoming, 'rawBody') ?? Reflect.get(incoming, 'body');
  if (body instanceof Uint8Array) return body;
  if (typeof body === 'string') return Buffer.from(body);
  if (body !== undefined) {
    const isForm = /^application\/x-www-form-urlencoded/i.test(headers.get('content-type') ?? '');
    return Buffer.from(isForm ? formText(Object(body)) : JSON.stringify(body, refuseRounded));
  }
  if (!headers.has('transfer-encoding') && Number(headers.get('content-length')) === 0) return Buffer.alloc(0);
  throw new Error('something has read the body and left no "request.body": mount the inbox before it');
}

function formText(fields: object): string {
  // A field that was sent several times is a list, or from `qs`, an object if the list is long.
  const valuesOf = (value: unknown): unknown[] => (typeof value === 'object' ? Object.values(value ?? []) : [value]);
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    valuesOf(value).map((each): [string, string] => [name, String(each)]),
  );
  return new URLSearchParams(pairs).toString();
}

/** The digits that were sent are gone, so nothing can tell whether such a number is still the same. */
function refuseRounded(key: string, value: unknown): unknown {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const message = `the number at ${JSON.stringify(key)} is so large that the server's body parser may have rounded it`;
  throw new HttpError(400, 'body-invalid', message);
}
