import { expect, onTestFinished, test } from 'vitest';
import { timelineLines } from '../../cli/render/timeline.js';
import { each, step, tool } from '../../compiler/dsl/index.js';
import { createEngine } from '../../runtime/index.js';
import { toDot, toMermaid } from '../../runtime/presentation/diagram/index.js';
import { decide, no, yes } from '../runtime/conformance/play.js';
import { agentFlow, lookupTool } from '../support/agents.js';
import { text } from '../support/flows.js';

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
