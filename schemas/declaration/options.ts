import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { conditionSchema, endingSchema } from '../manifest/manifest.js';
import { nameKey } from '../manifest/people.js';
import { identifierSchema } from '../run/answers.js';
import { LIMITS } from '../values/limits.js';
import { durationSchema } from './duration.js';
import { isZodSchema } from './zod-tree.js';

// The options of each builder. All are optional here, so that one bad option does not hide the others.

const text = z.string({ error: 'expected text' });
const wording = text.regex(/\S/, { error: 'expected text that is not blank' });
const flag = z.boolean({ error: 'expected true or false' });
const zodSchema = z.custom<z.core.$ZodType>(isZodSchema, { error: 'expected a zod 4 schema, such as z.string()' });
const label = z.string({ error: 'expected a label' });
const labels = z.array(label, { error: "expected a list of labels, such as ['build']" });
const someLabels = labels.min(1, { error: 'expected at least one label' });
const labelOrList = z.union([label, someLabels], { error: 'expected a label or a list of labels' });
const list = z.custom<readonly unknown[]>(Array.isArray, { error: 'expected a list' });

function wholeNumber(least: number): z.ZodInt {
  const error = `expected a whole number, ${least} or more`;
  return z.int({ error }).min(least, { error });
}

function oneOf<const Words extends readonly string[]>(...words: Words): z.ZodEnum<z.util.ToEnum<Words[number]>> {
  return z.enum(words, { error: `expected one of ${words.map((word) => `'${word}'`).join(', ')}` });
}

const approver = text
  .pipe(identifierSchema)
  .refine((name) => !/^@(?:$|[ @])/.test(nameKey(name)), "expected the group's name right after the @");
const people = z
  .array(approver, { error: "expected a list of names and groups, such as ['dana', '@finance']" })
  .min(1, { error: 'expected at least one name or @group' });

// Not a union, which would blame the whole list for one bad name in it.
const fixedApprovers = z.unknown().transform((given, context) => {
  if (given === 'starter' || given === 'anyone') return given;
  const { data, error } = people.safeParse(given);
  for (const { message, path } of error?.issues ?? []) {
    const hint = Array.isArray(given) ? '' : ", or 'starter' or 'anyone'";
    context.issues.push({ code: 'custom', message: message + hint, path, input: given });
  }
  return data ?? z.NEVER;
});

const computedApprovers = z.strictObject({
  from: path('input.reviewers'),
  within: z
    .array(approver, { error: "expected who may be named there, such as ['@staff']" })
    .min(1, { error: 'expected at least one name or @group' }),
});
const approvers = z.unknown().transform((given, context) => {
  const isComputed = typeof given === 'object' && given !== null && !Array.isArray(given);
  const { data, error } = isComputed ? computedApprovers.safeParse(given) : fixedApprovers.safeParse(given);
  for (const { message, path } of error?.issues ?? [])
    context.issues.push({ code: 'custom', message, path, input: given });
  return data ?? z.NEVER;
});
const callers = z.union([z.literal('anyone'), people], {
  error: "expected a list of names and groups, such as ['@finance'], or 'anyone'",
});

const anyNode = {
  needs: labels,
  tags: z.array(wording, { error: "expected a list of tags, such as ['production']" }),
  description: text,
};
const limits = { maxKickbacks: wholeNumber(0), timeout: durationSchema };
const handled = { ...limits, when: conditionSchema, retries: wholeNumber(0) };
const gate = {
  ...limits,
  target: labelOrList,
  final: z.literal([true, false, 'decline'], { error: "expected true, false or 'decline'" }),
  onExhausted: oneOf('fail', 'ask', 'decline'),
};

/** `start` is what the path must begin with: by default a label, `input` or `item`, so not a date or a template. */
function path(example: string, start = /[A-Za-z][\w-]*/): z.ZodString {
  const error = `expected a dotted path, such as '${example}'`;
  return z.string({ error }).regex(new RegExp(`^${start.source}(?:\\.[^.]+)*$`), { error });
}

function options<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, { error: 'expected an object of options' }).partial();
}

export const stepOptionsSchema = options({
  ...anyNode,
  ...handled,
  output: zodSchema,
  irreversible: flag,
  undo: z.boolean({ error: 'expected true, and give the step the handler { run, undo }' }),
  tools: list,
  on: z
    .array(oneOf(...endingSchema.options), { error: "expected a list of endings, such as ['declined', 'cancelled']" })
    .min(1, { error: 'expected at least one ending' }),
  suspend: z.strictObject(
    {
      question: wording,
      detail: zodSchema.optional(),
      value: zodSchema,
      approvers: approvers.optional(),
      timeout: durationSchema.optional(),
      remind: durationSchema.optional(),
    },
    { error: 'expected { question, value }' },
  ),
});

export const checkOptionsSchema = options({ ...anyNode, ...handled, ...gate, approvers });

export const approvalOptionsSchema = options({
  ...anyNode,
  ...gate,
  question: wording,
  about: labelOrList,
  waiveWhen: conditionSchema,
  form: z.custom<z.core.$ZodType>((form) => isZodSchema(form) && form._zod.def.type === 'object', {
    error: 'expected a zod object, such as z.object({ reason: z.string() })',
  }),
  approvers,
  quorum: z.union([wholeNumber(1), z.literal('all')], { error: "expected a whole number, 1 or more, or 'all'" }),
  delegable: people,
  recall: flag,
  remind: durationSchema,
  prefill: z.record(z.string(), path('draft.body'), {
    error: "expected a path for each field, such as { body: 'draft.body' }",
  }),
  excludeStarter: flag,
  distinctFrom: labelOrList,
  onTimeout: oneOf('fail', 'refuse'),
  escalate: z.strictObject({ after: durationSchema, to: people }, { error: 'expected { after, to }' }),
  keepIfUnchanged: flag,
});

export const waitOptionsSchema = options({
  ...anyNode,
  when: conditionSchema,
  for: durationSchema,
  until: path('input.startAt'),
  message: zodSchema,
  key: path('charge.intent'),
  senders: callers,
  timeout: durationSchema,
});

export const eachOptionsSchema = options({
  ...anyNode,
  when: conditionSchema,
  over: z.union([path('plan.files'), z.array(z.json())], {
    error: "expected a path to a list, such as 'plan.files', or a list of JSON values",
  }),
  key: path('id', /[^.]+/),
  maxItems: wholeNumber(1).max(LIMITS.items, { error: `expected at most ${LIMITS.items}, and make each item a batch` }),
  concurrency: wholeNumber(1),
  steps: list,
});

export const toolOptionsSchema = options({
  description: text,
  input: zodSchema,
  maxCalls: wholeNumber(1).max(LIMITS.items, { error: `expected at most ${LIMITS.items}` }),
  steps: list,
});

export const workflowOptionsSchema = options({
  input: zodSchema,
  steps: list,
  finally: list,
  rules: list,
  description: text,
  exclusive: z.union([flag, path('input.tag', /input/)], { error: "expected true, or a path such as 'input.tag'" }),
  starters: callers,
  onFailure: oneOf('end'),
  maxKickbacks: wholeNumber(0),
});

/** A label, or one of these objects. Whatever is wrong with it, the message says what is taken. */
function selector<const Shapes extends readonly z.ZodObject[]>(shapes: Shapes, expected: string) {
  const union = z.union([label, ...shapes]);
  return z.custom<z.output<typeof union>>((given) => union.safeParse(given).success, { error: `expected ${expected}` });
}

const byTag = z.strictObject({ tag: wording });
const byEffect = z.strictObject({ irreversible: z.literal(true) });
const every = { every: flag.optional() };

export const selectorSchema = selector([byTag, byEffect], "a label, { tag: 'name' } or { irreversible: true }");
export const prerequisiteSchema = selector(
  [byTag.extend(every), byEffect.extend(every)],
  "a label, { tag: 'name', every?: boolean } or { irreversible: true, every?: boolean }",
);
export const roundsSchema = wholeNumber(0);

export const ruleOptionsSchema = options({
  id: text.pipe(identifierSchema),
  description: text,
  when: conditionSchema,
  mode: oneOf('prove', 'suspend', 'block', 'warn'),
  approvers: fixedApprovers,
});
export const humanRuleOptionsSchema = ruleOptionsSchema.extend({
  gate: selector([byTag], "a label or { tag: 'name' }").optional(),
  quorum: wholeNumber(1).optional(),
  among: people.optional(),
  excludeStarter: flag.optional(),
});

/** A workflow finds its config by looking upwards, so a config cannot guard files outside its own folder. */
const pattern = wording.refine(
  (glob) => !isAbsolute(glob) && !glob.split('/').includes('..'),
  "expected a pattern inside the config's folder",
);

export const configOptionsSchema = options({
  rules: list,
  include: z
    .array(pattern, { error: "expected a list of patterns, such as ['flows/**/*.workflow.ts']" })
    .min(1, { error: 'expected at least one pattern' }),
  importExtension: oneOf('.js', '.ts', ''),
});

export type WrittenApprovers = z.output<typeof approvers>;
export type WrittenFixedApprovers = z.output<typeof fixedApprovers>;
export type Selector = z.infer<typeof selectorSchema>;
