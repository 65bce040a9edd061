import { describe, expect, it } from 'vitest';
import { fitsSvg, toDot, toMermaid, toSvg } from '../../../runtime/presentation/diagram/index.js';

function manifestOf(nodes, rest = {}) {
  return {
    name: 'payout',
    nodes,
    routes: nodes.flatMap((node) =>
      (node.targets ?? []).map((target) => ({ gate: node.label, target, maxKickbacks: node.maxKickbacks })),
    ),
    budgets: { workflow: 4, gates: {}, steps: {} },
    rules: [],
    ...rest,
  };
}

const payout = manifestOf(
  [
    { kind: 'step', label: 'graph', needs: [], maxKickbacks: 3 },
    { kind: 'check', label: 'node', needs: ['graph'], targets: ['graph'], maxKickbacks: 2, onExhausted: 'ask' },
    {
      kind: 'approval',
      label: 'constructor',
      needs: ['node'],
      targets: [],
      question: 'Pay?',
      waiveWhen: { 'input.amount': { lte: 1000 } },
    },
    { kind: 'step', label: 'end', needs: ['constructor'], irreversible: true },
  ],
  { rules: [{ id: 'PAY-1', mode: 'suspend', status: 'monitored', guards: ['end'] }] },
);

const parcels = manifestOf(
  [
    { kind: 'each', label: 'parcels', needs: [], over: 'input.parcels', maxItems: 50 },
    { kind: 'step', label: 'book', scope: 'parcels', needs: [], undo: true },
    {
      kind: 'approval',
      label: 'allow',
      scope: 'parcels',
      needs: ['book'],
      targets: [],
      question: 'Send?',
      final: 'decline',
    },
    { kind: 'wait', label: 'scan', scope: 'parcels', needs: ['allow'], message: {}, key: 'book.id' },
    { kind: 'wait', label: 'settle', needs: ['parcels'], forMs: 5_400_000 },
    { kind: 'step', label: 'apologise', needs: ['settle'], on: ['declined', 'failed'] },
  ],
  { exclusive: 'input.depot' },
);

const asking = (question) => manifestOf([{ kind: 'approval', label: 'ask', needs: [], targets: [], question }]);

function textsOf(svg) {
  const names = { lt: '<', gt: '>', amp: '&', quot: '"' };
  return [...svg.matchAll(/<text[^>]*>([^<]*)<\/text>/g)].map(([, text]) =>
    text
      .replace(/&(#?)(\w+);/g, (_, numeric, name) => (numeric ? String.fromCodePoint(Number(name)) : names[name]))
      .trim(),
  );
}

describe('a diagram', () => {
  it.each([
    ['Mermaid', toMermaid],
    ['DOT', toDot],
    ['SVG', toSvg],
  ])('shows budgets, conditions, final gates, irreversible steps and rules as %s', async (_, draw) => {
    const text = (await draw(payout)).replaceAll('&#45;', '-');
    for (const fact of [
      'payout · 4 kickbacks in all',
      'takes 3 kickbacks in all',
      'no ×2, then ask',
      'waived when input.amount ≤ 1000',
      'a no ends the run',
      'irreversible step',
      'rule PAY-1 (suspend)',
    ]) {
      expect(text).toContain(fact);
    }
  });

  it.each([
    ['Mermaid', toMermaid],
    ['DOT', toDot],
    ['SVG', toSvg],
  ])('shows lists, waits, undo, declines and finally steps as %s', async (_, draw) => {
    const text = await draw(parcels, {
      nodes: [{ label: 'parcels', status: 'waiting', items: [{ status: 'passed' }, { status: 'waiting' }] }],
    });
    for (const fact of [
      'one run at a time for each input.depot',
      'of input.parcels, at most 50',
      '1 passed, 1 waiting',
      'can be undone',
      'a no declines the item',
      'with the key book.id',
      'for 90m',
      'finally',
      'if declined or failed',
    ]) {
      expect(text).toContain(fact);
    }
  });

  it('draws a scope around its members, and leads into it and out of it', () => {
    const text = toMermaid(parcels);
    expect(text).toMatch(/subgraph f0 .*\s+n0\s+n1\s+n2\s+n3\s+end/);
    expect(text.match(/n\d -.*/g)).toEqual(['n0 --> n1', 'n1 --> n2', 'n2 --> n3', 'n3 --> n4', 'n4 -.-> n5']);
  });

  it('sends a Mermaid kickback from the gate to its target, and uses no label as an id', () => {
    const edges = toMermaid(payout).match(/^ {2}\w+ -.*/gm);
    expect(edges).toEqual(['  n0 --> n1', '  n1 --> n2', '  n2 --> n3', '  n1 -. "no ×2, then ask" .-> n0']);
  });

  it('gives each node of a run a class and a word for its status', async () => {
    const nodes = [
      { label: 'graph', status: 'passed' },
      { label: 'node', status: 'running' },
    ];
    const svg = (await toSvg(payout, { nodes })).replaceAll('&#45;', '-');
    expect(svg).toMatch(/^<svg /);
    expect([...svg.matchAll(/class="node ([^"]*)"/g)].map(([, classes]) => classes)).toEqual([
      'step status-passed',
      'check status-running',
      'approval conditional final status-pending',
      'step irreversible status-pending',
    ]);
    expect(textsOf(svg)).toContain('check · running');
  });

  it.each(['<script>alert(1)</script>', '&lt; &amp; & "q" ]]>', 'a\\N \\G \\n \\\\ b\\', '日本語 🎉'])(
    'keeps %s as text in an SVG',
    async (question) => {
      const svg = await toSvg(asking(question));
      expect(textsOf(svg)).toContain(`“${question}”`);
      expect(svg).not.toContain('<script');
    },
  );

  it('leaves Mermaid no markup to find in a question', () => {
    expect(toMermaid(asking('"]<i>`*%%{$$#1; direction LR'))).toContain(
      '“#34;#93;#60;i#62;#96;#42;#37;#37;#123;#36;#36;#35;1#59; direction#32;LR”',
    );
  });

  it('drops control characters and cuts a long question short', async () => {
    expect(textsOf(await toSvg(asking('a\u001b[2J\nb\u0000\u202ec\ud800d')))).toContain('“a [2J b c d”');
    const lines = textsOf(await toSvg(asking('word '.repeat(5000))));
    expect(lines).toContain('…');
    expect(lines.join('').length).toBeLessThan(300);
  });

  it('refuses to lay out a huge workflow, which still has a DOT form', async () => {
    const chain = manifestOf(
      Array.from({ length: 10_000 }, (_, at) => ({ kind: 'step', label: `s${at}`, needs: at ? [`s${at - 1}`] : [] })),
    );
    expect(fitsSvg(chain)).toBe(false);
    await expect(toSvg(chain)).rejects.toThrow('too large to lay out as SVG');
    expect(toDot(chain)).toContain('"s9998" -> "s9999"');
  });
});
