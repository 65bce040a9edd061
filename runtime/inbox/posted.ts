import type { Context, HonoRequest } from 'hono';
import type { Environment } from './environment.js';
import { bodiesUpTo, MEBIBYTE } from './guards.js';
import type { Unsent } from './pages/draft.js';

/** What is read from someone who is not signed in: the longest note in any script, encoded twice, with room to spare. */
export const STRANGER_BYTES = 4 * MEBIBYTE;

/** The fields of a submitted form. A browser sends each line break as CRLF, whatever was typed. */
export async function postedForm(request: HonoRequest): Promise<URLSearchParams> {
  const fields = [...new URLSearchParams(await request.text())];
  return new URLSearchParams(fields.map(([name, text]): [string, string] => [name, text.replaceAll('\r\n', '\n')]));
}

/** The fields of an answer, whether it was sent itself or carried by another form. */
export async function postedAnswer(request: HonoRequest): Promise<URLSearchParams> {
  const form = await postedForm(request);
  return new URLSearchParams(form.get('draft') ?? form);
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
    if (!context.var.desk) await bodiesUpTo(STRANGER_BYTES)(context, async () => {});
    return { requestId, posted: await postedAnswer(context.req) };
  } catch {
    return undefined;
  }
}
