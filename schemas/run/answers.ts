import { z } from 'zod';
import { isGroup, nameKey } from '../manifest/people.js';
import { LIMITS } from '../values/limits.js';

const CONTROLS = /[\p{Cc}\p{Cs}]/u;

/** For looking something up: text that fails this cannot have been stored as an identifier. */
export function couldBeIdentifier(text: string): boolean {
  return text.length <= LIMITS.nameCharacters && !CONTROLS.test(text);
}

/** One line of text that can be stored, shown and compared. */
export const identifierSchema = z
  .string()
  .trim()
  .max(LIMITS.nameCharacters, { error: `is longer than the limit of ${LIMITS.nameCharacters} characters`, abort: true })
  .refine((text) => nameKey(text) !== '', 'must not be empty')
  .refine((text) => !CONTROLS.test(text), 'must not contain control characters');

export const personSchema = identifierSchema.refine((name) => !isGroup(name), 'must name a person, not a @group');

export const noteSchema = z.string().max(LIMITS.noteCharacters, {
  error: `is longer than the limit of ${LIMITS.noteCharacters} characters`,
  abort: true,
});

const answerer = { by: personSchema, groups: z.array(identifierSchema).readonly().optional() };
export const answererSchema = z.strictObject(answerer);

const claim = z.string().optional().describe('The token of the claim on this request, if there is one.');
/** The key of an item or of a message. A number is the same key as its digits. */
export const keySchema = z.union([z.string().min(1).max(LIMITS.keyCharacters), z.number()]).transform(String);

const decision = {
  approved: z.boolean(),
  note: noteSchema.optional(),
  target: z.string().optional(),
  items: z
    .array(keySchema)
    .min(1, 'pick at least one item, or leave this out to redo all')
    .max(LIMITS.items)
    .readonly()
    .optional(),
};

function checkDecision(
  { approved, note, target, items, form }: z.output<z.ZodObject<typeof decision>> & { form?: unknown },
  context: z.RefinementCtx,
): void {
  const fault = (field: string, message: string): void => context.addIssue({ code: 'custom', path: [field], message });
  if (!approved && !note?.trim()) fault('note', 'a no needs a note that says what to fix');
  if (!approved && form !== undefined) fault('form', 'only a yes fills in a form');
  if (approved && target !== undefined) fault('target', 'only a no has a target');
  if (approved && items !== undefined) fault('items', 'only a no picks items');
}

/** What a check's handler returns. */
export const verdictSchema = z
  .object(decision, { error: 'expected { approved: true }, or { approved: false, note }' })
  .superRefine(checkDecision);

/** The fields of an answer apart from who gives it, for hosts that take identity from elsewhere. */
export const decisionFields = { ...decision, form: z.unknown().optional(), claim };
export const replyFields = { value: z.unknown().optional(), claim };

/** The answer to an `approval`, `hold` or `budget` request. */
export const decisionSchema = z.strictObject({ ...answerer, ...decisionFields }).superRefine(checkDecision);

/** The answer to a `suspend` request. */
export const replySchema = z.strictObject({ ...answerer, ...replyFields });

export type Answer = z.input<typeof decisionSchema> | z.input<typeof replySchema>;
