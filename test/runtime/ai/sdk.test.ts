import { setImmediate as nextTask } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { APICallError, generateText, stepCountIs, streamText } from 'ai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { durableModel, toolsOf } from '../../../runtime/ai/index.js';
import { createEngine } from '../../../runtime/index.js';
import { agentFlow, lookupTool, refundTool } from '../../support/agents.js';
import { eventually } from '../../support/cli.js';
import { ask, inTurn, throwing } from '../../support/flows.js';
import { decide, logged, no, yes } from '../conformance/play.js';
import { call, partsOf, resultsIn, say, scripted } from './model.mjs';

function open(workflow) {
  const engine = createEngine({ workflows: [workflow], db: ':memory:' });
  onTestFinished(() => engine.close());
  return engine;
}

async function start(agent, options) {
  const workflow = agentFlow({ agent }, options);
  const engine = open(workflow);
  const paid = () => workflow.calls('pay').map(({ item }) => item.amount);
  return { engine, workflow, paid, run: await engine.start(workflow) };
}

const loop = (sdk, model, context, { key, ...more } = {}) =>
  sdk({
    model: durableModel(model, context, { key }),
    tools: toolsOf(context),
    stopWhen: stepCountIs(100),
    prompt: `It is ${performance.now()}`,
    onError() {},
    ...more,
  });

const textOf = (sdk, model, more) => async (context) => (await loop(sdk, model, context, more)).text;
const saying = (...turns) => scripted((turn) => turns[turn]);
const callsOf = (model) => [...model.doGenerateCalls, ...model.doStreamCalls];
const large = call('refund', { amount: 500 });
const messageOf = ({ failures }) => failures.map(({ message }) => message).join();

describe.each([
  ['generateText', generateText],
  ['streamText', streamText],
])('%s', (_, sdk) => {
  test("a no and an invalid input reach the model as the tool's result", async () => {
    const model = saying([large], [call('refund', { amount: 'all' })], [say('Sorry')]);
    const { engine, run, paid } = await start(textOf(sdk, model));
    const { outputs } = await decide(engine, run, 'allow:turn-1.1', no('too much'));
    expect([outputs.agent, paid(), callsOf(model).length]).toEqual(['Sorry', [], 3]);
    expect(resultsIn(callsOf(model)[2].prompt)).toEqual([
      { status: 'declined', by: 'dana', note: 'too much' },
      { status: 'invalid', note: expect.stringContaining('input.amount') },
    ]);
  });

  test('a 429 that the SDK retries does not shift the turns of a replay', async () => {
    const responseHeaders = { 'retry-after-ms': '1' };
    const busy = () => Promise.reject(new APICallError({ message: 'busy', statusCode: 429, responseHeaders }));
    const model = scripted(
      inTurn(
        busy,
        () => [large],
        busy,
        () => [say('Done')],
      ),
    );
    const { engine, run, paid } = await start(textOf(sdk, model));
    const { outputs } = await decide(engine, run, 'allow:turn-1.1', yes());
    expect([outputs.agent, paid(), callsOf(model).length]).toEqual(['Done', [500], 4]);
  });

  test('an id that is used again, in a turn or across turns, names a new call each time', async () => {
    const [one, two] = [1, 2].map((amount) => call('refund', { amount }));
    const broken = { ...one, input: '{' };
    const model = saying([broken, one, two], [call('lookup'), one], [say('Done')]);
    const { run, workflow, paid } = await start(textOf(sdk, model));
    expect([run.status, paid()]).toEqual(['passed', [1, 2, 1]]);
    expect(workflow.calls('pay').map(({ key }) => key)).toEqual(['turn-1.2', 'turn-1.3', 'turn-2.2']);
  });

  test('calls that overlap under one key fail the step, and under two keys each replays its own', async () => {
    const both = (keys) => {
      const models = [200, 300].map((amount) => saying([call('refund', { amount })], [say(`Paid ${amount}`)]));
      return (context) => Promise.all(keys.map((key, index) => textOf(sdk, models[index], { key })(context)));
    };
    expect(messageOf((await start(both(['a', 'a']))).run)).toMatch(/two model calls overlap under the key "a"/);
    const { engine, run, paid } = await start(both(['a', 'b']));
    const half = await decide(engine, run, 'allow:b-1.1', yes());
    const { outputs } = await decide(engine, half, 'allow:a-1.1', yes());
    expect([outputs.agent, paid()]).toEqual([
      ['Paid 200', 'Paid 300'],
      [300, 200],
    ]);
  });

  test('conversations one after another go on counting under one key', async () => {
    const [first, second] = [saying([say('one')]), saying([large], [say('two')])];
    const { engine, run } = await start(async (context) => [
      await textOf(sdk, first)(context),
      await textOf(sdk, second)(context),
    ]);
    expect((await decide(engine, run, 'allow:turn-2.1', yes())).outputs.agent).toEqual(['one', 'two']);
  });

  test("a tool's failure, and a model that never stops, fail the run and are not text for the model", async () => {
    const model = saying([call('lookup')], [say('Done')]);
    const workflow = agentFlow({ agent: textOf(sdk, model), look: inTurn(throwing('down'), () => 'found') });
    const engine = open(workflow);
    const run = await engine.start(workflow);
    expect([run.failures, callsOf(model).length]).toMatchObject([[{ label: 'look' }], 1]);
    expect((await engine.retry(run.id)).outputs.agent).toBe('Done');

    const endless = await start(
      textOf(
        sdk,
        scripted(() => [call('lookup')]),
      ),
    );
    expect(endless.run.failures).toMatchObject([{ code: 'calls-exhausted' }]);
  });

  test('a model that is not durable cannot call a tool', async () => {
    const model = saying([call('refund', { amount: 1 })], [say('Done')]);
    const { run, paid } = await start(textOf(sdk, model, { model }));
    expect([messageOf(run), paid()]).toEqual([expect.stringContaining('a model that is not durable'), []]);
  });

  test('a failed model call fails the step, and a retry repeats only that turn', async () => {
    const model = scripted(
      inTurn(
        () => [say('Looking'), call('lookup')],
        throwing('no credit'),
        () => [say('Done')],
      ),
    );
    const { engine, run } = await start(textOf(sdk, model));
    expect(messageOf(run)).toMatch(/no credit/);
    expect([(await engine.retry(run.id)).outputs.agent, callsOf(model).length]).toEqual(['Done', 3]);
  });

  test('another model may take over a conversation whose call has failed', async () => {
    const { run } = await start(async (context) => {
      await textOf(sdk, scripted(throwing('down')))(context).catch(() => {});
      return textOf(sdk, saying([say('Spare')]))(context);
    });
    expect(run.outputs.agent).toBe('Spare');
  });

  test("the model gets the input's JSON Schema, and the input is parsed once", async () => {
    const input = z.object({
      amount: z
        .number()
        .describe('In euros')
        .transform((euros) => euros * 100),
    });
    const tools = [refundTool({ input, description: 'Refunds', allow: { waiveWhen: undefined } }), lookupTool()];
    const model = saying([call('refund', { amount: 2 })], [say('Done')]);
    const { engine, run, paid } = await start(textOf(sdk, model), { tools });
    await decide(engine, run, 'allow:turn-1.1', yes());
    expect(paid()).toEqual([200]);
    expect(callsOf(model)[0].tools).toMatchObject([
      { description: 'Refunds', inputSchema: { properties: { amount: { type: 'number', description: 'In euros' } } } },
      { name: 'lookup', inputSchema: { type: 'object', properties: {} } },
    ]);
  });

  test('dates, bytes and errors in an answer survive a replay', async () => {
    const file = { type: 'file', mediaType: 'image/png', data: Buffer.from([0, 255]) };
    const providerMetadata = { mock: { problem: new Error('odd'), none: undefined } };
    const model = saying([file, { ...large, providerMetadata }], [say('Done')]);
    const { engine, run } = await start(async (context) => {
      const [{ files, response, toolCalls }] = await (await loop(sdk, model, context)).steps;
      return [[...files[0].uint8Array], response.timestamp.getTime(), toolCalls[0].providerMetadata];
    });
    const { outputs } = await decide(engine, run, 'allow:turn-1.1', yes());
    expect(outputs.agent).toEqual([[0, 255], 5000, { mock: { problem: { name: 'Error', message: 'odd' } } }]);
  });

  test('what is stored of a turn does not grow with the conversation, and has no prompt or header', async () => {
    const model = scripted((turn) => (turn < 9 ? [say('word '.repeat(200)), call('lookup')] : [say('Done')]));
    const { engine, run } = await start(textOf(sdk, model), { tools: [lookupTool({ maxCalls: 9 })] });
    const turns = (await logged(engine, run.id, 'once-stored')).map(({ value }) => JSON.stringify(value));
    expect([turns.length, turns[8], turns[0].length < 2000]).toEqual([10, turns[0], true]);
    expect(turns.join()).not.toMatch(/It is|secret/);
  });

  test('a kickback asks the model anew, and pays no fact again', async () => {
    const model = saying([call('refund', { amount: 5 })], [say('Done')]);
    const after = [ask('review', { target: 'agent', maxKickbacks: 1 })];
    const { engine, run, paid } = await start(textOf(sdk, model), { after });
    await decide(engine, run, 'review', no('be kinder'));
    expect([callsOf(model).length, paid()]).toEqual([4, [5]]);
  });

  test("a cancel aborts the model's call", async () => {
    const model = scripted(
      (_, { abortSignal }) => new Promise((_, reject) => abortSignal.addEventListener('abort', reject)),
    );
    const workflow = agentFlow({ agent: textOf(sdk, model) });
    const engine = open(workflow);
    const starting = engine.start(workflow, {}, { id: 'r' });
    await eventually(() => expect(callsOf(model)).toHaveLength(1));
    await engine.cancel('r');
    expect([(await starting).status, callsOf(model)[0].abortSignal.aborted]).toEqual(['cancelled', true]);
  });

  test('a paused agent keeps nothing of its loop in memory', async () => {
    setFlagsFromString('--expose-gc');
    const kept = [];
    const workflow = agentFlow({});
    // The usual handlers of tests remember their contexts.
    workflow.handlers.set('agent', (context) => {
      const model = saying([large]);
      kept.push(new WeakRef(model));
      return textOf(sdk, model)(context);
    });
    expect((await open(workflow).start(workflow)).status).toBe('paused');
    await expect
      .poll(() =>
        nextTask()
          .then(runInNewContext('gc'))
          .then(() => kept[0].deref()),
      )
      .toBeUndefined();
  });
});

describe('streams', () => {
  test('text is emitted as it arrives, and not again on a replay', async () => {
    const workflow = agentFlow({ agent: textOf(streamText, saying([say('Let me see'), large], [say('All done')])) });
    const engine = open(workflow);
    const watching = engine.watch('r');
    await decide(engine, await engine.start(workflow, {}, { id: 'r' }), 'allow:turn-1.1', yes());
    const seen = [];
    for await (const { type, chunk } of watching) if (['chunk', 'once-stored'].includes(type)) seen.push(chunk ?? type);
    expect(seen).toEqual(['Let', ' me', ' see', 'once-stored', 'All', ' done', 'once-stored']);
  });

  const whole = partsOf([say('Half of'), call('refund', { amount: 1 })]);
  test.each([
    ['has an error part', [...whole, { type: 'error', error: new Error('overloaded') }], /overloaded/],
    ['ends early', whole.slice(0, -1), /ended before it had finished/],
  ])('a stream that %s runs no tool, stores nothing, and fails the step', async (_, parts, message) => {
    const model = scripted(
      inTurn(
        () => ReadableStream.from(parts),
        () => [say('Done')],
      ),
    );
    const { engine, run, paid } = await start(async (context) => {
      let text = '';
      for await (const delta of loop(streamText, model, context).textStream) text += delta;
      return text;
    });
    expect([messageOf(run), paid()]).toEqual([expect.stringMatching(message), []]);
    expect(await logged(engine, run.id, 'once-stored')).toEqual([]);
    expect((await engine.retry(run.id)).outputs.agent).toBe('Done');
  });

  test('partial text after an abort does not pass the step', async () => {
    const stalled = new ReadableStream({ start: (stream) => whole.slice(0, 2).map((part) => stream.enqueue(part)) });
    const { engine, run } = await start(async (context) => {
      const stopper = new AbortController();
      const { textStream } = loop(
        streamText,
        scripted(() => stalled),
        context,
        { abortSignal: stopper.signal },
      );
      for await (const _ of textStream) stopper.abort();
      return 'partial';
    });
    expect([messageOf(run), await logged(engine, run.id, 'once-stored')]).toEqual([expect.stringMatching(/abort/), []]);
  });

  test('a round that began with one function says so when it meets the other', async () => {
    const model = saying([large]);
    const { engine, run } = await start(inTurn(textOf(generateText, model), textOf(streamText, model)));
    expect(messageOf(await decide(engine, run, 'allow:turn-1.1', yes()))).toMatch(/stored by generateText/);
  });
});

test.each([
  [(context) => durableModel('vendor/model', context), /gateway\(id\)/],
  [({ once }) => durableModel(saying(), { once }), /needs the whole context/],
  [(context) => durableModel(saying(), context, { key: '' }), /key of durableModel/],
  [({ tools: _, ...context }) => toolsOf(context), /a step that declares `tools`/],
  [(context) => toolsOf(context), /input of "lookup" must be an object/],
])('a mistake is named: %#', async (agent, message) => {
  expect(messageOf((await start(agent, { tools: [lookupTool({ input: z.string() })] })).run)).toMatch(message);
});
