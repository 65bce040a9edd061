import { expect, test } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { outlineEvent } from '../../../runtime/inbox/visibility.js';
import { describeEvent } from '../../../runtime/presentation/event.js';
import { eventSchema } from '../../../schemas/run/events.js';
import { agentFlow, refundTool } from '../../support/agents.js';
import { ask, flow, text } from '../../support/flows.js';
import { mount, openEngine } from '../../support/inbox.js';

/** Text that the declaration or Remand chose, and who did something. All other text is private. */
const PUBLIC = new Set(
  `at by paidBy authorisedBy runId workflow fingerprint manifest label labels caller target voided revoked steps rule rules
   requestId question about approvers within delegable barred escalation to retryAt expiresAt until changes`.split(
    /\s+/,
  ),
);
const PRIVATE = new Set(['request-opened.approvers', 'request-delegated.to']);

/** A value of the schema with every optional field, and a secret wherever it holds private text. */
function sample(schema, path) {
  const { def } = schema;
  switch (def.type) {
    case 'object':
      return Object.fromEntries(Object.entries(def.shape).map(([key, part]) => [key, sample(part, [...path, key])]));
    case 'optional':
    case 'nullable':
      return sample(def.innerType, path);
    case 'array':
      return [sample(def.element, path)];
    case 'record':
      return { SECRET: sample(def.valueType, path) };
    case 'union':
      return sample(def.options.at(-1), path);
    case 'enum':
      return schema.options[0];
    case 'literal':
      return def.values[0];
    case 'number':
      return 1;
    case 'boolean':
      return true;
    default: {
      const isPublic = !PRIVATE.has(path.join('.')) && path.some((key) => PUBLIC.has(key));
      return isPublic ? '2027-01-01T00:00:00.000Z' : `SECRET ${path.join('.')}`;
    }
  }
}

test('a reminder is not said to have gone anywhere, since there may be no webhook', () => {
  expect(describeEvent({ type: 'request-reminded', label: 'sign' }).sentence).toBe('a reminder falls due for sign');
});

test.each(eventSchema.options.map((schema) => [schema.shape.type.value, schema]))(
  'the outline of %s is a valid event with nothing private in it',
  (type, schema) => {
    const event = { ...sample(schema, [type]), runId: 'r' };
    const outline = outlineEvent(event);
    expect(outline).toMatchObject({ type, seq: 1, withheld: true });
    expect(JSON.stringify([outline, describeEvent(outline)]).match(/SECRET[^"]*/g)).toBeNull();
  },
);

async function secretsOf(as, engine, name, more) {
  const ids = (await engine.events('r')).flatMap((event) => (event.type === 'request-opened' ? event.requestId : []));
  const paths = ['/?all=true', '/runs/r', '/api/runs/r', '/api/runs/r/events', '/api/requests?all=true'];
  const seen = new Set();
  for (const path of [...paths, ...ids.flatMap((id) => [`/requests/${id}`, `/api/requests/${id}`])]) {
    const { status, text: body } = await as(name, more).get(path);
    expect(status, path).toBe(200);
    for (const [, secret] of body.matchAll(/SECRET-([a-z]+)/g)) seen.add(secret);
  }
  return [...seen].sort().join(' ');
}

test('the keys, inputs and stored values of an agent are hidden, and the approver of a call reads that call', async () => {
  const input = z.object({ amount: z.number(), why: z.string() });
  const agent = agentFlow(
    {
      async agent({ once, tools }) {
        await once('SECRET-turn', () => 'SECRET-stored');
        await tools.refund('SECRET-earlier', { amount: 1, why: 'SECRET-small' });
        return tools.refund('SECRET-key', { amount: 500, why: 'SECRET-large' });
      },
    },
    { tools: [refundTool({ input, allow: { approvers: ['dana'] } })] },
  );
  const engine = openEngine([agent]);
  await engine.start(agent, {}, { id: 'r', by: 'sam' });
  const { as } = mount(engine);
  expect(await secretsOf(as, engine, 'outsider')).toBe('');
  expect(await secretsOf(as, engine, 'dana')).toBe('earlier key large small');
  expect(await secretsOf(as, engine, 'sam')).toBe('earlier key large small stored turn');
});

test('computed approvers and prefills are hidden, and whoever hands their seat on still reads', async () => {
  const review = ask('review', {
    approvers: { from: 'input.reviewers', within: ['@staff'] },
    delegable: ['@legal'],
    form: z.object({ body: z.string() }),
    prefill: { body: 'draft' },
  });
  const contract = flow(
    { input: z.object({ reviewers: z.array(z.string()) }), steps: [step('draft', text), review] },
    { draft: () => 'SECRET-draft' },
  );
  const engine = openEngine([contract]);
  const { requests } = await engine.start(contract, { reviewers: ['ana', 'SECRET-reviewer'] }, { id: 'r' });
  await engine.delegate(requests[0].id, { by: 'ana', to: 'lee' });
  await engine.delegate(requests[0].id, { by: 'otto', from: 'SECRET-reviewer', to: 'max' });
  const { as } = mount(engine);
  const staff = { groups: ['staff'] };
  expect(await secretsOf(as, engine, 'cy', staff)).toBe('');
  expect((await as('cy', staff).get(`/requests/${requests[0].id}`)).text).not.toMatch(
    /id="answer"|nobody until|anyone who/,
  );
  expect(await secretsOf(as, engine, 'lee')).toBe('');
  expect(await secretsOf(as, engine, 'lee', { groups: ['legal'] })).toBe('draft reviewer');
  expect(await secretsOf(as, engine, 'ana', staff)).toBe('draft reviewer');
});
