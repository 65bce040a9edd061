import { z } from 'zod';
import { decisionSchema, replySchema } from '../../schemas/answers.js';
import { digest } from '../../schemas/digest.js';
import type { Json } from '../../schemas/json.js';
import type { Person } from '../../schemas/people.js';
import type { Request } from '../../schemas/run.js';
import { same } from '../../schemas/same.js';
import { RemandError } from '../errors.js';
import { findRequest, type ParsedAnswer, type RunState, viewRequest, whyNotApprover } from '../machine/index.js';
import { checkFiles } from './artifacts.js';
import { type Codebase, formOf, type Pin } from './codebase.js';
import { pinOf } from './preparation.js';
import { invalid, parseArgument, parseValue } from './values.js';

/** Does for an answer what the machine cannot: runs the author's schemas and reads files. */
export async function parseAnswer(
  raw: unknown,
  state: RunState,
  requestId: string,
  codebase: Codebase,
): Promise<ParsedAnswer> {
  const request = viewRequest(state, findRequest(state, requestId));
  const pin = pinOf(state);
  const parse = async (name: string, value: unknown): Promise<Json | undefined> => {
    const schema = formSchema(request, pin, codebase);
    if (!schema) {
      if (value === undefined) return undefined;
      throw invalid('answer-invalid', [{ path: name, message: `"${request.label}" asks for no ${name}` }]);
    }
    const parsed = await parseValue(schema, name === 'form' ? (value ?? {}) : value, name);
    if (parsed.issues) throw invalid('answer-invalid', parsed.issues);
    return parsed.value;
  };
  const isOpen = request.state === 'pending' || request.state === 'claimed';
  // Someone who may not answer should hear that, not what is wrong with their form.
  const admit = (person: Person): void => {
    const refusal = isOpen && whyNotApprover(request, person);
    if (refusal) throw new RemandError('not-approver', refusal);
  };
  if (request.kind === 'suspend') {
    const { claim, value, ...person } = parseArgument(replySchema, raw, 'answer-invalid');
    admit(person);
    return { ...person, tokenDigest: claim && digest(claim), value: await parse('value', value) };
  }
  const { claim, form, note, ...decision } = parseArgument(decisionSchema, raw, 'answer-invalid');
  const answer = { ...decision, note: note?.trim() ? note : undefined, tokenDigest: claim && digest(claim) };
  admit(decision);
  if (!decision.approved) return answer;
  if (!isOpen) return { ...answer, form: await parse('form', form).catch(() => undefined) };
  return { ...answer, form: await parse('form', form), files: await checkFiles(request.artifacts) };
}

function formSchema(request: Request, pin: Pin, codebase: Codebase): z.core.$ZodType | undefined {
  const own = codebase.find(pin.fingerprint);
  if (own) return formOf(own, request).schema;
  if (!request.form) return undefined;
  // The run still takes answers under newer code. If the form has changed too, its stored outline is all there is.
  const { schema, json } = formOf(codebase.latest(pin), request);
  return same(json, request.form) ? schema : z.fromJSONSchema(request.form);
}
