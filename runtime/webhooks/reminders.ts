import { z } from 'zod';
import { isOpen, type Request } from '../../schemas/run/views.js';
import type { Engine } from '../engine/api.js';
import { isGone } from '../engine/log/reading.js';
import { RemandError } from '../errors.js';

const reminderSchema = z.object({
  type: z.literal('request.reminded'),
  timestamp: z.string(),
  data: z.object({ requestId: z.string() }),
});

/** Only the latest reminder of a request that is still open is worth anyone's attention. */
export function isCurrentReminder(request: Request, at: string): boolean {
  return isOpen(request) && request.remindedAt === at;
}

/** Whether a stored message is a reminder that was overtaken while it waited for its receiver. */
export async function isStaleReminder(engine: Engine, body: string): Promise<boolean> {
  const { data: reminder } = reminderSchema.safeParse(JSON.parse(body));
  if (!reminder) return false;
  try {
    return !isCurrentReminder(await engine.request(reminder.data.requestId), reminder.timestamp);
  } catch (thrown) {
    if (isGone(thrown) || (thrown instanceof RemandError && thrown.code === 'request-unknown')) return true;
    throw thrown;
  }
}
