import { RemandError } from '../../runtime/errors.js';
import { awaits, mayRecall } from '../../runtime/machine/index.js';
import { ANSWERED_BY, listed } from '../../runtime/presentation/terms.js';
import type { RequestKind } from '../../schemas/run/events.js';
import { isOpen, type Request, type Run } from '../../schemas/run/views.js';
import { type AnswerOptions, personOf } from '../options/common.js';
import { CommandError } from '../process/exit.js';
import { requestLines } from '../render/request.js';
import { recordThenDrive } from '../runs/record.js';
import { withEngine } from '../store/engine.js';
import { atTerminal, Prompts } from './prompts.js';

type Content =
  { approved: boolean; note?: string; target?: string; items?: string[]; form?: unknown } | { value: unknown };

interface AnswerContext {
  request: Request;
  /** Absent without a terminal, and when the engine is sure to turn the answer down. */
  prompts: Prompts | undefined;
  submit: (content: Content) => Promise<Run>;
}

/** What a request's schema describes in each kind of answer. */
export const FILLED_PART = { approve: 'form', refuse: 'form', reply: 'value' } as const;

export async function answerRequest(
  requestId: string,
  verb: 'approve' | 'refuse' | 'reply',
  options: AnswerOptions,
  decide: (context: AnswerContext) => Promise<Run>,
): Promise<void> {
  const person = { by: personOf(options), groups: options.group };
  const { stored, manifest } = await withEngine(options, { workflows: [] }, async (engine) => {
    const found = await engine.request(requestId);
    return { stored: found, manifest: await engine.manifest(found.runId) };
  });
  const { id, runId, label, kind, form } = stored;
  requireFit(id, kind, verb === 'reply');
  const part = FILLED_PART[verb];

  await recordThenDrive(options, {
    kind: 'answer',
    runId,
    manifest,
    needs: form && verb !== 'refuse' ? { label, part } : undefined,
    drive: options.resume,
    record: async (engine, missing) => {
      const request = await engine.request(id);
      if (missing !== undefined) throw uncheckable(request, part, missing);
      const asks =
        atTerminal() &&
        (awaits(request, person) || (verb === 'refuse' && isOpen(request) && mayRecall(request, person)));
      const prompts = asks ? new Prompts(() => requestLines(request, options)) : undefined;
      const submit = (content: Content): Promise<Run> =>
        engine.answer(id, { ...person, claim: options.claim, ...content }, { via: 'cli' });
      return decide({ request, prompts, submit }).finally(() => prompts?.close());
    },
  });
}

function uncheckable(request: Request, part: string, missing: string): Error {
  const { id, state, answers } = request;
  const reason = `cannot be checked until this is mended: ${missing}`;
  if (isOpen(request))
    return new CommandError('load-failed', `request ${id} stays open, because its ${part} ${reason}`);
  const by = state === 'answered' ? ` by ${listed(answers.map((answer) => answer.by))}` : '';
  const message = `request ${id} is already ${state}${by}, and whether this is the same ${part} ${reason}`;
  return new RemandError('request-closed', message, { request });
}

/** Turns down a command that does not fit the kind of request, and names the ones that do. */
function requireFit(id: string, kind: RequestKind, isReply: boolean): void {
  if ((ANSWERED_BY[kind] === 'reply') === isReply) return;
  const message = isReply
    ? `request ${id} asks for a yes or a no, not a value: use "remand approve" or "remand refuse"`
    : `request ${id} asks for a value, not a yes or a no: use "remand reply"`;
  throw new RemandError('answer-invalid', message);
}
