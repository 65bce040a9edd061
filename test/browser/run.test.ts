import { expect, test } from 'vitest';
import { z } from 'zod';
import { check, each, step } from '../../compiler/dsl/index.js';
import { agentFlow } from '../support/agents.js';
import { activate, inspect, SETTINGS, screenshot, signedIn, tabTo, useChromium } from '../support/browser.js';
import { ask, flow, listInput, text, throwing } from '../support/flows.js';
import { openEngine } from '../support/inbox.js';

useChromium();

/** Forty nodes, of which the thirtieth fails. */
function long() {
  const steps = Array.from({ length: 40 }, (_, index) =>
    index % 8 === 7
      ? check(`verify-${index + 1}`, { target: `stage-${index - 3}`, maxKickbacks: 2 })
      : step(`stage-${index + 1}`),
  );
  const down = new Error('fetch failed', { cause: new Error('connect ETIMEDOUT') });
  return flow(steps, { 'stage-30': () => Promise.reject(down) }, { name: 'rollout' });
}

const pages = Array.from({ length: 200 }, (_, index) => `docs/page-${index + 1}.md`);

function translating(translate) {
  const inside = [step('translate', text), check('spell', { target: 'translate', maxKickbacks: 2 })];
  const steps = [
    step('plan', text),
    each('pages', { over: 'input.list', maxItems: 200, steps: inside }),
    ask('review', { question: 'Publish these translations?', target: ['translate', 'plan'], maxKickbacks: 2 }),
    step('publish'),
  ];
  return flow({ input: listInput, steps }, translate && { translate }, { name: 'translation' });
}

async function opened(workflow, input, options) {
  const engine = openEngine([workflow]);
  const run = await engine.start(workflow, input, { id: 'r', by: 'sam' });
  return { engine, run, ...(await signedIn(engine, options)) };
}

/** Without scrolling: the node, in words and inside the graph's box, its event, and the budgets. */
async function expectInView(page, label) {
  const { width, height } = page.viewportSize();
  const expectInside = async (selector, frame = { x: 0, y: 0, width, height }) => {
    const box = await page.locator(selector).boundingBox();
    const margins = [
      box.x - frame.x,
      box.y - frame.y,
      frame.x + frame.width - box.x - box.width,
      frame.y + frame.height - box.y - box.height,
    ];
    expect(Math.min(...margins), `${selector} at ${label}`).toBeGreaterThan(-8);
  };
  expect(await page.locator('.focus h2').innerText()).toBe(label);
  expect(label).toContain(await page.locator('.chosen title').textContent());
  for (const part of ['.stepper', '.focus', '.replay .facts', '.chosen > text:first-of-type']) await expectInside(part);
  await expectInside('.chosen', await page.locator('div.graph').boundingBox());
}

test.each(SETTINGS)(
  'on %s, a run of 40 nodes keeps the failed node in view, and each one that is stepped to or chosen',
  async (_name, options) => {
    const { page, visit } = await opened(long(), undefined, options);
    await visit('/runs/r');
    await screenshot(page, 'long');
    await expectInView(page, 'stage-30');
    expect(await page.locator('.focus').innerText()).toMatch(
      /failed\s+stage-30 threw an error\s+fetch failed\s+caused by: .*ETIMEDOUT/,
    );
    expect(await page.locator('.replay .facts dt').first().innerText()).toBe('verify-32');

    await activate(page, page.getByRole('link', { name: 'Previous' }));
    for (const label of ['stage-30', 'stage-29']) {
      await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
      await expectInView(page, label);
    }
    await screenshot(page, 'stepping');
    await tabTo(page, page.getByText('stage-1 to stage-28'), 'Enter');
    await activate(page, page.locator('.nodes').getByRole('link', { name: 'stage-2', exact: true }));
    await expectInView(page, 'stage-2');
    if (options.javaScriptEnabled) await inspect(page, 'long');
    await page.getByRole('link', { name: 'The whole graph' }).click();
    await page.locator('.graph.whole').waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize().width);
  },
);

test.each(SETTINGS)('on %s, a scope of 200 items folds around the one that failed', async (_name, options) => {
  const translate = ({ key }) => (key === pages[136] ? throwing('the model is overloaded')() : `Seite ${key}`);
  const { page, visit } = await opened(translating(translate), { list: pages }, options);
  await visit('/runs/r');
  await screenshot(page, 'scope');
  await expectInView(page, `translate for ${pages[136]}`);
  expect(await page.locator('.nodes a:visible').allInnerTexts()).toEqual([
    'plan',
    'pages',
    'translate',
    'spell',
    pages[136],
    'review',
    'publish',
  ]);
  expect(await page.locator('.timeline > li').count()).toBeLessThan(15);
  if (options.javaScriptEnabled) await inspect(page, 'scope');
  await tabTo(page, page.locator('summary', { hasText: /^199 items/ }), 'Enter');
  await activate(page, page.getByRole('link', { name: pages[1], exact: true }));
  await expectInView(page, `spell for ${pages[1]}`);
});

test.each(SETTINGS)('on %s, a no picks two of 200 items by keyboard', async (_name, options) => {
  const { engine, run, page, visit } = await opened(translating(), { list: pages }, options);
  await visit(`/requests/${run.requests[0].id}`);
  expect(await page.getByLabel(pages[0]).isVisible()).toBe(false);
  await tabTo(page, page.getByLabel('Note'));
  await page.keyboard.type('Too formal.');
  await tabTo(page, page.getByLabel('All 200 items'), 'ArrowDown');
  await tabTo(page, page.getByRole('link', { name: 'Skip past the items' }), 'Enter');
  await activate(page, page.getByRole('button', { name: 'Send back' }));
  await page.locator('.ticks :focus').waitFor();
  expect(await page.locator('.problem').innerText()).toContain('Tick at least one item');
  for (const index of [1, 3]) await tabTo(page, page.getByLabel(pages[index]), 'Space');
  await screenshot(page, 'picker');
  if (options.javaScriptEnabled) await inspect(page, 'picker');
  await page.getByRole('button', { name: 'Send back' }).click();
  await page.getByText(`for ${pages[1]}, ${pages[3]}`).waitFor();
  expect((await engine.request(run.requests[0].id)).answers).toMatchObject([
    { note: 'Too formal.', target: 'translate', items: [pages[1], pages[3]] },
  ]);
});

test('right-to-left lines start at the right, in blocks and diffs, and CJK has room in its box', async () => {
  const question = '请确认是否可以将这份已经翻译完成的文档发布到正式网站上供所有用户阅读';
  const draft = ({ round }) => `A heading\n${round === 1 ? 'שלום עולם!' : 'שלום לכולם!'}\n`;
  const gates = [
    ask('review', { question, target: 'draft', maxKickbacks: 1 }),
    ask('sign', { question: 'האם לפרסם את Remand?' }),
  ];
  const { engine, run, page, visit } = await opened(flow([step('draft', { output: z.string() }), ...gates], { draft }));
  await engine.answer(run.requests[0].id, { by: 'lee', approved: false, note: 'Wider, please.\nלכל העולם, בבקשה!' });
  await visit(`/requests/${(await engine.resume('r')).requests[0].id}`);
  await screenshot(page, 'scripts');
  for (const selector of ['pre code', '.diff ins', '.diff del', 'blockquote']) {
    const [mark, letter] = await page.locator(selector).evaluate((block) =>
      ['!', 'ל'].map((character) => {
        const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
        while (!walker.nextNode().data.includes(character));
        const [range, at] = [new Range(), walker.currentNode.data.lastIndexOf(character)];
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + 1);
        return range.getBoundingClientRect().x;
      }),
    );
    expect(mark, selector).toBeLessThan(letter);
  }
  await visit('/runs/r');
  await screenshot(page, 'scripts-graph');
  // In any font, each of these characters is as wide as the text is high.
  const room = await page.locator('.chosen').evaluate((node) => {
    const [box, line] = [
      node.querySelector('path').getBBox(),
      [...node.querySelectorAll('text')].find((each) => each.textContent.includes('请')),
    ];
    const width = line.textContent.trim().length * Number(line.getAttribute('font-size'));
    return box.x + box.width - Number(line.getAttribute('x')) - width;
  });
  expect(room).toBeGreaterThan(10);
});

test('a tool stands as its calls do, and a line joins it to its caller', async () => {
  const agent = async ({ tools }) => [await tools.lookup('a', {}), await tools.refund('b', { amount: 500 })];
  const { page, visit } = await opened(agentFlow({ agent }), {}, SETTINGS[0][1]);
  await visit('/runs/r');
  expect(await page.locator('.nodes').first().innerText()).toMatch(
    /refund tool · 1 waiting\s+waiting\s+Inside refund 2 nodes, 1 call.*lookup tool · 1 passed\s+passed/s,
  );
  const strokes = await page
    .locator('.edge path')
    .evaluateAll((paths) => paths.map((path) => getComputedStyle(path).stroke));
  expect(await page.locator('.edge.call').count()).toBe(2);
  expect(strokes).not.toContain('none');
});
