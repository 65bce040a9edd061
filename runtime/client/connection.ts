import type { ErrorDetails } from '../errors.js';

export interface ClientOptions {
  /** Where the inbox is, without `/api`. In a browser it may be a path, such as `'/approvals'`. */
  url: string | URL;
  /** Sent as `Authorization: Bearer`. A browser sends the cookies of its own site without being asked. */
  token?: string | undefined;
  /** Default: the global one. Wrap it to add headers or a time limit. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

/** A call that the server refused. A network failure is whatever `fetch` throws. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;
  readonly code: string;
  readonly details: ErrorDetails;

  constructor(status: number, code: string, message: string, details: ErrorDetails = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.details = details;
  }
}

export class Connection {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    if (typeof options?.url !== 'string' && !(options?.url instanceof URL))
      throw new TypeError('createClient needs { url }, the address of the inbox');
    this.#options = options;
  }

  async get<Result>(path: string, query: object = {}): Promise<Result> {
    const pairs = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined || value === null ? [] : [[name, String(value)]],
    );
    return resultOf(
      await this.open(pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path, 'application/json'),
    );
  }

  async post<Result>(path: string, body: object = {}): Promise<Result> {
    return resultOf(await this.open(path, 'application/json', { method: 'POST', body: JSON.stringify(body) }));
  }

  /** Gives a response that is empty or of the type that was asked for. */
  async open(path: string, accept: string, init: RequestInit = {}): Promise<Response> {
    const { url, token, fetch: send = fetch } = this.#options;
    const headers = {
      accept,
      ...(init.body !== undefined && { 'content-type': 'application/json' }),
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
    };
    const response = await send(`${String(url).replace(/\/+$/, '')}/api${path}`, { ...init, headers });
    const { ok, status } = response;
    if (status === 204 || (ok && response.headers.get('content-type')?.startsWith(accept))) return response;
    const { code, message, ...details } = Object(Object(await response.json().catch(() => undefined)).error);
    if (typeof code === 'string') throw new ApiError(status, code, message, details);
    throw new ApiError(
      status,
      'response-invalid',
      `the answer, with status ${status}, is not from a Remand inbox: check "url", and any proxy or sign-in before it`,
    );
  }
}

/** The server's schemas are what the types were made from, so nothing is parsed again. */
async function resultOf<Result>(response: Response): Promise<Result> {
  return JSON.parse((await response.text()) || 'null');
}
