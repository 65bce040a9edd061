import { z } from 'zod';
import type { Person } from '../../../schemas/manifest/people.js';
import { decisionSchema, replySchema } from '../../../schemas/run/answers.js';
import type { Request } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import type { Json } from '../../../schemas/values/json.js';
import { same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import { findRequest, type ParsedAnswer, type RunState, viewRequest, whyNotApprover } from '../../machine/index.js';
import { formOf, type Pin, pinOf, type WorkflowRegistry } from '../registry.js';
import { checkFiles } from './files.js';
import { invalid, parseArgument, parseValue } from './parse.js';

/** Does for an answer what the machine cannot: runs the author's schemas and reads files. */
export async function parseAnswer(
  raw: unknown,
  state: RunState,
  requestId: string,
  registry: WorkflowRegistry,
): Promise<ParsedAnswer> {
  const request = viewRequest(state, findRequest(state, requestId));
  const pin = pinOf(state);
  const parse = async (name: string, value: unknown): Promise<Json | undefined> => {
    const schema = formSchema(request, pin, registry);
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

function formSchema(request: Request, pin: Pin, registry: WorkflowRegistry): z.core.$ZodType | undefined {
  const own = registry.find(pin.fingerprint);
  if (own) return formOf(own, request).schema;
  if (!request.form) return undefined;
  // The run still takes answers under newer code. If the form has changed too, its stored outline is all there is.
  const { schema, json } = formOf(registry.latest(pin), request);
  return same(json, request.form) ? schema : z.fromJSONSchema(request.form);
}
