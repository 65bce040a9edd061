import type { Context, HonoRequest } from 'hono';
import type { Environment } from './environment.js';
import { bodiesUpTo, MEBIBYTE } from './guards.js';
import { HttpError } from './http-error.js';
import type { Unsent } from './pages/draft.js';

/** What is read from someone who is not signed in: the longest note in any script, encoded twice, with room to spare. */
export const STRANGER_BYTES = 4 * MEBIBYTE;
const MOST_FIELDS = 20_000;

/** A browser sends each line break as CRLF, whatever was typed. */
export function fieldsIn(encoded: string): URLSearchParams {
  if (encoded.split('&', MOST_FIELDS + 1).length > MOST_FIELDS) {
    throw new HttpError(413, 'body-too-large', `the form has more than ${MOST_FIELDS} fields`);
  }
  return new URLSearchParams(encoded.replaceAll('%0D%0A', '%0A'));
}

export async function postedForm(request: HonoRequest): Promise<URLSearchParams> {
  return fieldsIn(await request.text());
}

/** The fields of an answer, whether it was sent itself or carried by another form. */
export async function postedAnswer(request: HonoRequest): Promise<URLSearchParams> {
  const form = await postedForm(request);
  const draft = form.get('draft');
  return draft === null ? form : fieldsIn(draft);
}

/** The request that a form at this path answers. */
export function answeredAt(path: string): string | undefined {
  return /^\/requests\/([\w-]+)\/(answer|draft)$/.exec(path)?.[1];
}

/** The answer in a call that has failed, if it holds one that can be read. */
export async function unsentIn(context: Context<Environment>): Promise<Unsent | undefined> {
  const requestId = answeredAt(context.req.path);
  if (requestId === undefined || context.req.method !== 'POST') return undefined;
  try {
    if (!context.var.engine) await bodiesUpTo(STRANGER_BYTES)(context, async () => {});
    return { requestId, posted: await postedAnswer(context.req) };
  } catch {
    return undefined;
  }
}

/** For a page that has the only copy of what was typed. Under `no-store`, Back to that page would lose it. */
export function keepForBack(context: Context<Environment>): void {
  context.header('Cache-Control', 'private, no-cache');
}
