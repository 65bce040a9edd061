import { klona } from 'klona/json';
import type { Person } from '../../../schemas/manifest/people.js';
import { decisionSchema, replySchema } from '../../../schemas/run/answers.js';
import type { Via } from '../../../schemas/run/events.js';
import { isOpen } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import type { Json } from '../../../schemas/values/json.js';
import { barOfAnswer, type CommandOf, findRequest, type RunState, viewRequest } from '../../machine/index.js';
import type { WorkflowRegistry } from '../registry.js';
import { checkFiles } from './files.js';
import { parseForm } from './forms.js';
import { digestOfGiven, parseArgument } from './parse.js';

/**
 * Does for an answer what the machine cannot: runs the author's schemas and reads files. Someone who may not answer
 * should hear that, not what is wrong with their form, so for them it does neither, and gives `admit`.
 */
export async function parseAnswer(
  raw: unknown,
  via: Via | undefined,
  state: RunState,
  requestId: string,
  registry: WorkflowRegistry,
): Promise<CommandOf<'answer' | 'admit'>> {
  const stored = findRequest(state, requestId);
  const request = viewRequest(state, stored);
  const isBarred = (answer: Person): boolean => isOpen(request) && barOfAnswer(request, answer) !== undefined;
  const parse = async (given: unknown = klona(request.prefill)): Promise<{ parsed?: Json; givenDigest?: string }> => {
    const givenDigest = given === undefined && !request.form ? undefined : digestOfGiven(given);
    const isRepeat = givenDigest !== undefined && stored.givenDigest === givenDigest;
    if (isRepeat) return { parsed: stored.answers[0]?.form ?? stored.answers[0]?.value, givenDigest };
    const parsing = parseForm(given, request, state, registry, via);
    // Whoever answers too late should hear that, not what is wrong with their form.
    return { parsed: await (isOpen(request) ? parsing : parsing.catch(() => undefined)), givenDigest };
  };
  if (request.kind === 'suspend') {
    const { claim, value, ...person } = parseArgument(replySchema, raw, 'answer-invalid');
    if (isBarred(person)) return { type: 'admit', requestId, person: { ...person, via } };
    const { parsed, givenDigest } = await parse(value);
    const reply = { ...person, via, tokenDigest: claim && digest(claim), value: parsed, givenDigest };
    return { type: 'answer', requestId, answer: reply };
  }
  const { claim, form, note, ...decision } = parseArgument(decisionSchema, raw, 'answer-invalid');
  const answer = { ...decision, via, note: note?.trim() ? note : undefined, tokenDigest: claim && digest(claim) };
  if (isBarred(answer)) return { type: 'admit', requestId, person: answer };
  if (!decision.approved) return { type: 'answer', requestId, answer };
  const { parsed, givenDigest } = await parse(form);
  const files = isOpen(request) ? await checkFiles(request.artifacts) : undefined;
  return { type: 'answer', requestId, answer: { ...answer, form: parsed, givenDigest, files } };
}
