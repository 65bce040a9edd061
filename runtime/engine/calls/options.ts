import { z } from 'zod';
import { durationSchema } from '../../../schemas/declaration/duration.js';
import { identifierSchema, keySchema, noteSchema, personSchema } from '../../../schemas/run/answers.js';
import { viaSchema } from '../../../schemas/run/events.js';
import { runStatusSchema } from '../../../schemas/run/views.js';
import { PAGE_SIZE, type PruneOptions } from '../api.js';
import { parseArgument } from '../values/parse.js';

const by = personSchema.optional();
const via = viaSchema.optional();
const groups = z.array(identifierSchema).optional();
const drive = z.boolean().default(true);
const limit = z.int().min(1);
const page = { limit: limit.default(PAGE_SIZE), after: z.string().optional(), workflow: z.string().optional() };
const time = z
  .union(
    [z.date(), z.iso.datetime({ offset: true }), z.iso.date()],
    "expected a day such as '2026-01-31', or a time such as '2026-01-31T00:00:00Z'",
  )
  .transform((given) => new Date(given).getTime());
const DAY_MS = 24 * 60 * 60 * 1000;
const end = z.preprocess((given) => {
  const day = z.iso.date().safeParse(given).data;
  return day === undefined ? given : new Date(Date.parse(day) + DAY_MS);
}, time);

function callback<Callback>(): z.ZodOptional<z.ZodCustom<Callback>> {
  return z.custom<Callback>((value) => typeof value === 'function', 'expected a function').optional();
}

function parser<Shape extends z.ZodRawShape>(shape: Shape): (raw: unknown) => z.output<z.ZodObject<Shape>> {
  const schema = z.object(shape).strict();
  return (raw) => parseArgument<z.ZodType<z.output<z.ZodObject<Shape>>>>(schema, raw ?? {}, 'option-invalid');
}

/** The fields that the options of every engine have. */
export const engineFields = {
  workflows: z.array(z.looseObject({})),
  services: z
    .custom<object>((value) => Object(value) === value, 'expected an object, or a function of the run')
    .refine((value) => !(value instanceof Promise), 'it is a promise: await it, or give a function that returns it')
    .optional(),
  concurrency: limit.optional(),
  onEvent: callback(),
  onChunk: callback(),
};

/** The options of each call. A misspelt one is refused: `dryrun` must not migrate for real. */
export const parseOptions = {
  start: parser({ id: identifierSchema.optional(), by, via, drive }),
  door: parser({ via }),
  answer: parser({ via, drive: z.boolean().default(false) }),
  runs: parser({ ...page, status: runStatusSchema.optional(), startedBy: by }),
  requests: parser({ ...page, for: by, groups, runId: z.string().optional(), brief: z.boolean().optional() }),
  count: parser({ limit: page.limit, workflow: page.workflow, for: by, groups }),
  events: parser({ after: z.int().min(0).default(0), limit: limit.optional() }),
  watch: parser({ after: z.int().min(0).optional(), signal: z.instanceof(AbortSignal).optional() }),
  audit: parser({ workflow: page.workflow, since: time.optional(), until: end.optional(), by }),
  claim: parser({ by: personSchema, for: durationSchema.prefault('5m') }),
  delegate: parser({ by: personSchema, from: personSchema.optional(), to: personSchema }),
  release: parser({ claim: z.string() }),
  cancel: parser({ by, note: noteSchema.optional(), abandon: z.boolean().optional() }),
  send: parser({ id: identifierSchema.optional(), key: keySchema.optional(), by, via }),
  retry: parser({ by, drive }),
  resolve: parser({ by: personSchema, done: z.boolean(), output: z.unknown().optional(), item: keySchema.optional() }),
  prune: parser({
    endedBefore: time,
    dryRun: z.boolean().default(false),
    onProgress: callback<PruneOptions['onProgress']>(),
  }),
  migrate: parser({ by, dryRun: z.boolean().default(false), allowWeaker: z.boolean().default(false) }),
};
