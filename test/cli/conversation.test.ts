import { expect, onTestFinished, test } from 'vitest';
import { ChunkWriter } from '../../cli/render/chunks.js';
import { requestList } from '../../cli/render/listings.js';
import { outcomeLines } from '../../cli/render/outcome.js';
import { requestLines } from '../../cli/render/request.js';
import { timelineLines } from '../../cli/render/timeline.js';
import { WorkerLog } from '../../cli/render/worker-log.js';
import { each, step, tool } from '../../compiler/dsl/index.js';
import { createEngine } from '../../runtime/index.js';
import { toDot, toMermaid } from '../../runtime/presentation/diagram/index.js';
import { rowsOf } from '../runtime/conformance/audit.js';
import { decide, no, yes } from '../runtime/conformance/play.js';
import { agentFlow, lookupTool } from '../support/agents.js';
import { createProject } from '../support/cli.js';
import { ask, flow, text } from '../support/flows.js';

async function start(workflow, options = {}) {
  const engine = createEngine({ workflows: [workflow], db: ':memory:', ...options });
  onTestFinished(() => engine.close());
  const run = await engine.start(workflow, {}, { id: 'A', by: 'sam' });
  const shown = async () =>
    timelineLines(await engine.get('A'), workflow.manifest, await engine.events('A'), {})
      .join('\n')
      .replace(/^ {2}\d\d:\d\d:\d\d {2}|^ {12}| · request \w+| {2}\d+m?s$/gm, '');
  return { engine, run, shown };
}

const talker = () =>
  agentFlow({
    async agent({ once, tools }) {
      for (let turn = 0; turn < 30; turn++) await once(`turn-${turn}`, () => turn);
      await tools.lookup('a', {});
      await tools.refund('b', { amount: 5 });
      await tools.refund('c', { amount: 500 });
      await tools.refund('d', { amount: 200 });
      await tools.refund('e', { amount: 1 });
      return 'done';
    },
  });

test('a timeline reads as calls and results, whatever was stored and however often the caller went on', async () => {
  const { engine, run, shown } = await start(talker());
  await decide(engine, await decide(engine, run, 'allow:c', no('too much')), 'allow:d', yes());
  expect((await shown()).replace(/.*started by sam\n/s, '')).toMatchInlineSnapshot(`
    "→ agent calls lookup for "a"
      │ {}
    ← lookup for "a" returns
      │ look: look a 1
    → agent calls refund for "b"
      │ amount: 5
    ← refund for "b" returns (allow was waived)
      │ pay: pay b 1
    → agent calls refund for "c"
      │ amount: 500
    ? allow for "c" asks for approval
    » dana says no at allow for "c"
      │ too much
    ← refund for "c" returns the no to its caller
    → agent calls refund for "d"
      │ amount: 200
    ? allow for "d" asks for approval
    » dana says yes at allow for "d"
    ← refund for "d" returns
      │ pay: pay d 1
    ⇄ agent calls refund for "e" and is told that it has no calls left
    ✓ agent
    ● the run passed

    Calls
      refund  0 of 3 calls left
      lookup  4 of 5 calls left"
  `);
});

test('calls and items that share a key keep their own results, and a long one is cut', async () => {
  const tools = [lookupTool(), tool('search', { maxCalls: 1, steps: [step('find', text)] })];
  const before = [each('list', { over: ['k', 'l'], steps: [step('read', text)] })];
  const agent = ({ tools }) => Promise.all([tools.lookup('k', {}), tools.search('k', {})]);
  const { shown } = await start(agentFlow({ agent, find: () => 'x'.repeat(5000) }, { tools, before }));
  const lines = await shown();
  expect(lines).toContain('✓ read for "k" and "l"');
  expect(lines).toContain('← lookup for "k" returns\n  │ look: look k 1\n');
  expect(lines).toMatch(/← search for "k" returns\n {2}│ find: x+\n {2}… 4206 more characters/);
});

test('a picture joins a tool to its caller, and says how often it may be called', () => {
  const { manifest } = talker();
  expect(toDot(manifest)).toContain('"agent" -> "refund" [class="call", dir=both');
  expect(toMermaid(manifest)).toMatch(/called by agent<br\/>at most 3 calls.*a no declines the call.* <--> /s);
});

test('a request shows the tool, its arguments and the earlier calls, and the audit names the tool', async () => {
  const { engine, run } = await start(talker());
  const [request] = (await decide(engine, run, 'allow:c', no('too much'))).requests;
  expect(requestLines(request, {}).join('\n')).toMatchInlineSnapshot(`
    "? Good? (allow in the call "d" of refund)

      arguments of refund
      │ amount: 200

      earlier calls
      refund for "b" returned
        │ arguments:
        │   amount: 5
        │ result:
        │   pay: pay b 1
      refund for "c" was declined by dana
        │ arguments:
        │   amount: 500
        │ note: too much

      A no  declines this call, and its caller gets the note and goes on"
  `);
  const rows = (await rowsOf(engine)).filter(({ item }) => item === 'b');
  expect(rows.map(({ type, tool, value }) => [type, tool, value])).toEqual([
    ['called', 'refund', { amount: 5 }],
    ['waived', 'refund', undefined],
    ['took-effect', 'refund', undefined],
  ]);
});

test('a handler that breaks the rules of calls is told what to mend', async () => {
  const agent = agentFlow({ agent: ({ tools }) => void tools.refund('a', { amount: 500 }) });
  const { run } = await start(agent);
  expect(outcomeLines(run, agent.manifest, {}).join('\n')).toMatch(
    /calls were open.*Have the handler wait.*remand retry A/s,
  );
});

test('the advice for a changed input works: the first input again goes on, and a new `once` does not', async () => {
  let pick = async () => 500;
  const agent = agentFlow({ agent: async ({ once, tools }) => tools.refund('a', { amount: await pick(once) }) });
  const { engine, run, shown } = await start(agent);
  pick = async () => 600;
  const failed = await decide(engine, run, 'allow:a', yes());
  expect(outcomeLines(failed, agent.manifest, {}).join('\n')).toMatch(/keeps the first input.*give that input again/s);
  expect(await shown()).toContain('amount: 500');
  pick = (once) => once('new', () => 700);
  expect((await engine.retry('A')).failures).toMatchObject([{ code: 'call-mismatch' }]);
  pick = async () => 500;
  expect((await engine.retry('A')).status).toBe('passed');
});

test('a call without its key is told what a tool takes', async () => {
  const { run } = await start(agentFlow({ agent: ({ tools }) => tools.refund({ amount: 5 }) }));
  expect(run.failures[0].message).toContain('a tool takes (key, input)');
});

test('a listing tells calls apart by their arguments', async () => {
  const agent = ({ tools }) => Promise.all([500, 700].map((amount, key) => tools.refund(key, { amount })));
  const { run } = await start(agentFlow({ agent }));
  expect(requestList(run.requests).join('\n')).toMatch(/Good\?\n +amount: 500\n.*\n.*Good\?\n +amount: 700\n/);
});

test("a worker's log sums up items, and holds nothing back once it is flushed", async () => {
  const over = Array.from({ length: 50 }, (_, at) => at);
  const batch = flow([each('list', { over, steps: [step('read', text), ask('allow')] })]);
  const lines = [];
  const log = new WorkerLog({}, [batch], (more) => lines.push(...more));
  // The log flushes itself after two seconds, so it is given the events in one go.
  for (const event of await (await start(batch)).engine.events('A')) log.onEvent(event);
  log.flush();
  expect(lines.join('\n')).toMatch(/ A {2}✓ read for 50 items\n.* A {2}\? allow for 50 items asks for approval$/);
  expect(lines.length).toBeLessThan(10);
});

function written(chunks) {
  let all = '';
  const writer = new ChunkWriter((part) => {
    all += part;
  });
  for (const [item, chunk] of chunks) writer.add({ label: 'say', item, chunk });
  const atOnce = all;
  writer.flush();
  return { atOnce, all };
}

test('text is written as it comes, behind a margin, with no control character and no mixing of handlers', () => {
  const first = ['one\r', '\n\n✓ two \ud83d', '\ude00\u001b', '[2J', { not: 'text' }].map((chunk) => ['a', chunk]);
  const { atOnce, all } = written([first[0], ['b', 'other'], ...first.slice(1)]);
  expect(atOnce).toBe('  say for "a" writes:\n    │ one\n    │ \n    │ ✓ two 😀\\u001b[2J');
  expect(all).toBe(`${atOnce}\n  say for "b" writes:\n    │ other\n`);
});

test('at a terminal, long text is wrapped inside the margin', () => {
  const { columns } = process.stdout;
  onTestFinished(() => Object.assign(process.stdout, { columns }));
  process.stdout.columns = 26;
  const { all } = written(['the quick brown', ' foxes jump ', 'x'.repeat(25)].map((chunk) => [undefined, chunk]));
  expect(all.split('\n    │ ').slice(1)).toEqual(['the quick brown', 'foxes jump ', 'x'.repeat(20), 'xxxxx\n']);
});

test('`run` prints text between the events that it came between, and `--json` has none of it', async () => {
  const project = createProject('test/cli/fixtures/chat');
  const { stdout } = await project.remand('run', 'chat');
  expect(stdout).toMatch(
    /agent writes:\n {4}│ Let me look.\n {2}→ agent calls lookup.*returns.*│ It is here.\n {2}✓ agent/s,
  );
  const quiet = await project.remand('run', 'chat', '--json');
  expect([JSON.parse(quiet.stdout).status, quiet.stdout + quiet.stderr]).toEqual([
    'passed',
    expect.not.stringContaining('Let me'),
  ]);
});
