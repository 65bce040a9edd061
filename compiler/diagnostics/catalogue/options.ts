import type { Path, Wording } from '../problem.js';
import { describeValue, quote, quoteList, validatorOf } from '../words.js';

function invalid(message: string, help: string): Wording {
  return { code: 'option-invalid', message, help };
}

/** Options that authors look for on the wrong kind of node. */
const MISPLACED = new Map([
  ['approval.when', 'use `waiveWhen`, with the condition under which the run goes on without asking'],
  ['step.waiveWhen', 'use `when`, with the condition under which it runs'],
  ['check.waiveWhen', 'use `when`, with the condition under which it runs'],
  ['step.target', 'only a gate says no: make it a check() or an approval()'],
  ['check.output', 'a check only says yes or no: compute the value in a step before it'],
  ['approval.output', 'use `form` for values that the approver fills in'],
  ['wait.output', 'use `message`: what is sent is the output of the wait'],
  ['wait.target', 'only a gate says no: put a check() after the wait'],
  ...['needs', 'when', 'tags', 'output', 'retries', 'timeout', 'maxKickbacks', 'undo', 'irreversible'].map(
    (option) => [`tool.${option}`, 'give it to a node inside the tool, or to the step that calls it'] as const,
  ),
  ['tool.execute', 'list a step() in its `steps`, and do the work in the handler of that step'],
  ['tool.needsApproval', 'list an approval() first in its `steps`'],
  ['check.tools', 'only a step can call tools'],
  ['each.output', 'its output lists the outputs of each item: give `output` to the steps inside'],
  ...['retries', 'timeout', 'maxKickbacks', 'undo', 'irreversible'].map(
    (option) => [`each.${option}`, 'give it to a node inside, where it counts for each item'] as const,
  ),
  ...['check', 'approval', 'wait'].map((kind) => [`${kind}.undo`, 'only a step has an effect to undo'] as const),
  ...['step', 'check', 'approval', 'wait', 'each'].flatMap((kind) =>
    ['finally', 'onFailure', 'exclusive', 'starters'].map(
      (option) => [`${kind}.${option}`, 'it is for a whole run: give it to workflow()'] as const,
    ),
  ),
  ...['check', 'approval'].map(
    (kind) => [`${kind}.decline`, "write final: 'decline', or onExhausted: 'decline' beside a `target`"] as const,
  ),
]);

export function optionUnknown(facts: {
  owner: string;
  builder: string;
  option: string;
  meant: string | undefined;
  known: readonly string[];
}): Wording {
  const { owner, builder, option, meant, known } = facts;
  const help = meant ? `did you mean \`${meant}\`?` : `the options are ${known.join(', ')}`;
  return invalid(`${owner} has no option ${quote(option)}`, MISPLACED.get(`${builder}.${option}`) ?? help);
}

export function valueInvalid(owner: string, option: string, value: unknown, expected: string): Wording {
  const fault = value === undefined ? 'is missing' : `cannot be ${describeValue(value)}`;
  const help = expected.replace(/^expected/, 'write').replace(/^(must|is) /, 'it $1 ');
  const upgrade = validatorOf(value) === 'zod 3' && "; import { z } from 'zod' at version 4, or from 'zod/v4' in 3.25";
  return invalid(`\`${option}\` of ${owner} ${fault}`, help + (upgrade || ''));
}

/** The smallest part of a malformed condition that is wrong by itself. Zod would only blame the whole union. */
export interface Flaw {
  readonly path: Path;
  readonly part: 'condition' | 'test' | 'operator';
  readonly value: unknown;
}

const OPERANDS = new Map([
  ['not', 'a string, a number, a boolean or null'],
  ['in', 'a list of at least one string, number, boolean or null'],
  ...['gt', 'gte', 'lt', 'lte'].map((operator) => [operator, 'a finite number'] as const),
]);

export function conditionMalformed(owner: string, option: string, { path, part, value }: Flaw): Wording {
  const say = (fault: string, help: string): Wording => ({
    code: 'condition-invalid',
    message: `\`${option}\` of ${owner} ${fault}`,
    help,
  });
  const last = String(path.at(-1));
  const operators = `the operators are ${[...OPERANDS.keys()].join(', ')}`;
  if (part === 'condition') {
    return say(
      `has ${describeValue(value)} where a condition should be`,
      "write data with at least one key, such as { 'input.amount': { gt: 1000 } }; compute anything harder in a step",
    );
  }
  if (part === 'test') {
    const help = Array.isArray(value)
      ? 'for one of several values, write { in: [...] }'
      : `give a value to equal, or an operator: ${operators}`;
    return say(`compares ${quote(last)} with ${describeValue(value)}`, help);
  }
  const operand = OPERANDS.get(last);
  if (operand) return say(`gives ${describeValue(value)} to \`${last}\``, `write ${operand}`);
  return say(
    `has no operator ${quote(last)}`,
    `${operators}; a bare value means equals, and a path goes in the key, with dots`,
  );
}

const BUILDERS = {
  steps: 'step(), check(), approval(), wait() or each()',
  finally: 'step()',
  tools: 'tool()',
  rules: 'requireHumanBefore(), requireBefore(), neverAfter() or atMost()',
};

export function entryInvalid(owner: string, list: keyof typeof BUILDERS, value: unknown): Wording {
  return invalid(
    `\`${list}\` of ${owner} holds ${describeValue(value)}, which is not a ${list === 'rules' ? 'rule' : 'node'}`,
    Array.isArray(value) ? 'spread the inner list with ...' : `make each entry with ${BUILDERS[list]}`,
  );
}

const CONFLICTS = {
  'irreversible-retries': [
    'is irreversible, so it cannot have `retries`',
    'remove `retries`: after a failure, a person decides whether to go on with `remand retry`',
  ],
  'irreversible-suspend': [
    'is irreversible, so it cannot `suspend`: its handler would be called twice',
    'ask in a step before this one',
  ],
  'irreversible-undo': [
    'is irreversible, so it cannot have `undo`',
    'keep `undo` if its effect can be taken back, and `irreversible` if it cannot',
  ],
  'on-alone': [
    'has `on`, which is only for a `finally` step',
    "move the step to the workflow's `finally`, or remove `on`",
  ],
  'finally-needs': ['is in `finally`, whose steps run in the order listed, so it takes no `needs`', 'remove `needs`'],
  'finally-suspend': [
    'is in `finally`, so it cannot `suspend`: a run that is ending asks nobody',
    'ask in a step of `steps`, or remove `suspend`',
  ],
  'finally-undo': ['is in `finally`, which runs after every undo, so its own would never be called', 'remove `undo`'],
  'finally-tools': ['is in `finally`, so it cannot wait for a call', 'move it into `steps`, or remove `tools`'],
  'scope-tools': ['is inside a scope, so it cannot have `tools`: scopes do not nest', 'move the step out of its scope'],
  'irreversible-tools': [
    'is irreversible, so it cannot have `tools`: its handler is called again after each pause',
    'put `irreversible` on the step inside the tool that has the effect',
  ],
  'finally-maxKickbacks': ['is in `finally`, so no kickback can reach it', 'remove `maxKickbacks`'],
  'wait-nothing': [
    'does not say what it waits for',
    "add one of for: '5m', until: 'input.startAt' and message: z.object({ … })",
  ],
  'wait-kinds': [
    'has more than one of `for`, `until` and `message`',
    'keep one: to give up on a message, use `timeout`',
  ],
  'wait-message': [
    'does not wait for a message, so it takes no `key`, `senders` or `timeout`',
    'remove it, or put `message` in place of `for` or `until`',
  ],
  'final-target': ['has both `target` and `final`', 'keep `target` to send a no back, or `final` to end the run'],
  'final-onExhausted': ['is final, so it has no budget for `onExhausted` to act on', 'remove `onExhausted`'],
  'prefill-alone': [
    'has `prefill`, and no `form` whose fields could start from it',
    'add a `form`, or remove `prefill`',
  ],
  'all-unnamed': [
    "has quorum: 'all', but nobody knows who all of a @group, or of anyone, would be",
    'name each person in `approvers`, read them from a path, or give `quorum` a number',
  ],
  'all-escalate': [
    "has quorum: 'all', so whoever `escalate` adds could stand in for nobody",
    'use `delegable` for people who are away, or give `quorum` a number',
  ],
  'delegable-unnamed': [
    'has `delegable`, but only a named approver has a seat to hand on',
    'name people in `approvers`, or add the stand-ins to it and remove `delegable`',
  ],
  'form-quorum': [
    'has a `form` and a `quorum` above 1, but only one person can fill in a form',
    'put the form on an approval of its own',
  ],
  'onTimeout-alone': ['has `onTimeout` but no `timeout`', "add a deadline, such as timeout: '3d'"],
  'keepIfUnchanged-alone': [
    'has `keepIfUnchanged` but no `about`, so nothing says what must be unchanged',
    'add `about`, naming the steps whose outputs the yes is for',
  ],
  'escalate-late': ['would escalate only once its deadline has passed', 'make `after` shorter than `timeout`'],
  'approvers-onExhausted': [
    "has `approvers`, but a check asks a person only with onExhausted: 'ask'",
    "add onExhausted: 'ask', or make it an approval() if a person is to decide it",
  ],
  'approvers-mode': [
    "has `approvers`, who answer its holds, but only mode: 'suspend' makes holds",
    "add mode: 'suspend', or say whose yes counts with the `among` of requireHumanBefore()",
  ],
  'approvers-among': [
    'has `approvers` that are not in its `among`, so a hold would take a weaker yes than the rule asks for',
    'remove `approvers`, so that `among` answers its holds, or list only names and groups of `among`',
  ],
  'approvers-excludeStarter': [
    'asks the starter about its holds, and bars the starter with `excludeStarter`',
    'name other `approvers`',
  ],
  'quorum-people': [
    'has a `quorum` above the number of people who may say yes, so it could never be met',
    'name more people or a @group, or lower `quorum`',
  ],
} as const;

export type Conflict = keyof typeof CONFLICTS;

export function optionsConflict(owner: string, conflict: Conflict): Wording {
  const [fault, help] = CONFLICTS[conflict];
  return invalid(`${owner} ${fault}`, help);
}

const UNSUITABLE = {
  unknown: 'which is not in this workflow',
  'not-upstream': 'which it does not wait for',
  'no-output': 'which has no output to show',
  'not-step': 'but `keepIfUnchanged` compares the outputs of steps',
  'not-approval': 'which is not an approval',
  'no-handler': 'but a rule guards the start of a step or a check',
  'out-of-scope': 'which is inside a scope, and so has an output for each item',
  'no-item': 'but it is not inside a scope',
  tool: 'which is a tool, and has no value of its own',
} as const;

export type Unsuitable = keyof typeof UNSUITABLE;

export function referenceUnsuitable(facts: {
  owner: string;
  option: string;
  name: string;
  fault: Unsuitable;
  meant?: string;
  suitable: readonly string[];
}): Wording {
  const { owner, option, name, fault, meant, suitable } = facts;
  const choices =
    suitable.length > 0 ? `name ${quoteList(suitable, 'or')}` : 'no node would do: add one, or remove this';
  return invalid(
    `\`${option}\` of ${owner} names ${quote(name)}, ${UNSUITABLE[fault]}`,
    meant ? `did you mean ${quote(meant)}?` : choices,
  );
}

export function ruleNamesTool(rule: string, tool: string, members: readonly string[]): Wording {
  return invalid(
    `rule ${quote(rule)} names ${quote(tool)}, which is a tool: only the nodes in its calls start and pass`,
    `name ${members.length > 0 ? quoteList(members, 'or') : 'a node inside it'}`,
  );
}

const UNSTORABLE = {
  date: ['a date', 'use z.iso.datetime(), and pass date.toISOString()'],
  map: ['a map', 'use z.record()'],
  set: ['a set', 'use z.array()'],
  bigint: ['a bigint', 'use z.int(), or z.string() for larger numbers'],
  nan: ['NaN', 'use z.null()'],
  symbol: ['a symbol', 'use z.enum()'],
  function: ['a function', 'store the data that the function needs'],
  promise: ['a promise', 'use the schema of the value it resolves to'],
  file: ['a File', 'write it to disk and use artifact()'],
  instance: ['an instance of a class', 'describe its data with z.object(), or turn it into JSON with .transform()'],
  endless: ['a schema without end', 'make a recursive schema refer to itself, not to a fresh copy'],
} as const;

export type Unstorable = keyof typeof UNSTORABLE;

export function schemaUnstorable(owner: string, option: string, path: readonly string[], kind: Unstorable): Wording {
  const [what, help] = UNSTORABLE[kind];
  return {
    code: 'schema-unrepresentable',
    message: `\`${option}\` of ${owner} has ${what}${atPath(path)}, which cannot be stored as JSON`,
    help,
  };
}

export function schemaMixed(owner: string, option: string, path: readonly string[], part: unknown): Wording {
  return {
    code: 'schema-unrepresentable',
    message: `\`${option}\` of ${owner} has ${describeValue(part)}${atPath(path)}, where zod 4 needs one of its own schemas`,
    help: 'write that part with zod 4 too',
  };
}

function atPath(path: readonly string[]): string {
  return path.length > 0 ? ` at ${quote(path.join('.'))}` : '';
}

export function schemaInexpressible(owner: string, option: string, reason: string): Wording {
  return {
    code: 'schema-unrepresentable',
    message: `\`${option}\` of ${owner} cannot be written as JSON Schema: ${reason}`,
    help: 'use a schema that z.toJSONSchema() accepts',
  };
}
