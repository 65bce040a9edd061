import type { Person } from '../../../schemas/manifest/people.js';
import { decisionSchema, replySchema } from '../../../schemas/run/answers.js';
import { isOpen, type Request } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import type { Json } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import { findRequest, type ParsedAnswer, type RunState, viewRequest, whyNotApprover } from '../../machine/index.js';
import type { WorkflowRegistry } from '../registry.js';
import { checkFiles } from './files.js';
import { parseForm } from './forms.js';
import { digestOfGiven, parseArgument } from './parse.js';

/** Does for an answer what the machine cannot: runs the author's schemas and reads files. */
export async function parseAnswer(
  raw: unknown,
  state: RunState,
  requestId: string,
  registry: WorkflowRegistry,
): Promise<ParsedAnswer> {
  const stored = findRequest(state, requestId);
  const request = viewRequest(state, stored);
  const parse = async (given: unknown): Promise<{ parsed?: Json; givenDigest?: string }> => {
    const givenDigest = given === undefined && !request.form ? undefined : digestOfGiven(given);
    const isRepeat = givenDigest !== undefined && stored.givenDigest === givenDigest;
    if (isRepeat) return { parsed: stored.answers[0]?.form ?? stored.answers[0]?.value, givenDigest };
    const parsing = parseForm(given, request, state, registry);
    // Whoever answers too late should hear that, not what is wrong with their form.
    return { parsed: await (isOpen(request) ? parsing : parsing.catch(() => undefined)), givenDigest };
  };
  if (request.kind === 'suspend') {
    const { claim, value, ...person } = parseArgument(replySchema, raw, 'answer-invalid');
    admit(request, person);
    const { parsed, givenDigest } = await parse(value);
    return { ...person, tokenDigest: claim && digest(claim), value: parsed, givenDigest };
  }
  const { claim, form, note, ...decision } = parseArgument(decisionSchema, raw, 'answer-invalid');
  const answer = { ...decision, note: note?.trim() ? note : undefined, tokenDigest: claim && digest(claim) };
  admit(request, decision);
  if (!decision.approved) return answer;
  const { parsed, givenDigest } = await parse(form);
  const files = isOpen(request) ? await checkFiles(request.artifacts) : undefined;
  return { ...answer, form: parsed, givenDigest, files };
}

/** Someone who may not answer should hear that, not what is wrong with their form. */
function admit(request: Request, person: Person): void {
  const reason = isOpen(request) && whyNotApprover(request, person);
  if (reason) throw new RemandError('not-approver', reason);
}
