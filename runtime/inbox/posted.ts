import type { HonoRequest } from 'hono';

/** The fields of a submitted form. A browser sends each line break as CRLF, whatever was typed. */
export async function postedForm(request: HonoRequest): Promise<URLSearchParams> {
  const fields = [...new URLSearchParams(await request.text())];
  return new URLSearchParams(fields.map(([name, text]): [string, string] => [name, text.replaceAll('\r\n', '\n')]));
}
