import { expect, test } from 'vitest';
import { inspect, signedIn, useChromium } from '../support/browser.js';
import { eventually } from '../support/cli.js';
import { openEngine } from '../support/inbox.js';
import { order } from '../support/operations.js';

useChromium();

/** Tabs to a control, as someone without a mouse must. */
async function reach(page, control) {
  await control.waitFor();
  for (let presses = 0; presses < 80; presses++) {
    if (await control.and(page.locator(':focus')).count()) return;
    await page.keyboard.press('Tab');
  }
  throw new Error(`the keyboard does not reach ${control}`);
}

test.each([
  ['with script, on a desktop', { javaScriptEnabled: true }],
  ['without script, on a phone', { javaScriptEnabled: false, viewport: { width: 360, height: 740 } }],
])('%s, an operator starts, resolves, sends, delegates, retries and cancels by keyboard', async (_, options) => {
  const engine = openEngine([order]);
  const { page, visit } = await signedIn(engine, options, 'otto', { operator: true });
  const follow = async (role, name) => {
    await reach(page, page.getByRole(role, { name, exact: true }));
    await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
  };
  const type = async (label, text) => {
    await reach(page, page.getByLabel(label));
    await page.keyboard.type(text);
  };
  const pick = async (name) => {
    const button = page.getByRole('radio', { name, exact: true });
    const group = page.getByRole('group').filter({ has: button }).last();
    const checked = group.getByRole('radio', { checked: true });
    await reach(page, (await checked.count()) ? checked : group.getByRole('radio').first());
    await page.keyboard.press('Space');
    for (let presses = 0; presses < 6 && !(await button.isChecked()); presses++) await page.keyboard.press('ArrowDown');
  };
  // Axe is a script. It looks at both widths.
  const look = (name) => options.javaScriptEnabled && inspect(page, `operator-${name}`);
  const reaches = (id, state) => eventually(async () => expect(await engine.get(id)).toMatchObject(state));

  await follow('link', 'Start');
  await look('workflows');
  await follow('link', 'order');
  await type('Customer', 'A');
  await page.keyboard.press('Enter');
  await pick('doubt');
  await type('Run id', 'o-1');
  await follow('button', 'Start the run');
  expect(await page.getByRole('alert').innerText()).toContain('Customer: Must have at least 2 characters.');
  await look('start');
  await reach(page, page.getByLabel('Customer'));
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.type('Acme');
  await follow('button', 'Start the run');
  await reaches('o-1', { startedBy: 'otto', input: { customer: 'Acme' }, failures: [{ inDoubt: true }] });

  await visit('/runs/o-1');
  await look('run');
  await follow('link', 'Resolve book');
  await look('resolve');
  await pick('Yes');
  await type('Receipt', 'R-7');
  await follow('button', 'Resolve the step');
  await reaches('o-1', { failures: [], outputs: { book: { receipt: 'R-7' } } });

  await follow('link', 'Send to paid');
  await look('send');
  await type('Amount', '12.5');
  await follow('button', 'Send the message');
  await reaches('o-1', { outputs: { paid: { amount: 12.5 } } });

  await visit(`/requests/${(await engine.get('o-1')).requests[0].id}`);
  await look('request');
  await follow('link', 'Delegate');
  await look('delegate');
  await pick('ana');
  await type('Hand it to', 'lee');
  await follow('button', 'Hand it on');
  await reaches('o-1', { requests: [{ delegations: [{ from: 'ana', to: 'lee', by: 'otto' }] }] });

  await engine.start(order, { customer: 'Bolt', trouble: 'crash' }, { id: 'o-2' });
  await visit('/runs/o-2');
  await follow('link', 'Retry');
  await look('retry');
  await follow('button', 'Retry the run');
  await reaches('o-2', { status: 'paused', failures: [] });

  await follow('link', 'Cancel run');
  await look('cancel');
  await type('Note', 'Ordered twice');
  await follow('button', 'Cancel the run');
  await reaches('o-2', { status: 'cancelled' });
  expect((await engine.events('o-2')).at(-1)).toMatchObject({ by: 'otto', note: 'Ordered twice' });
  expect(await page.getByRole('navigation', { name: 'Act on this run' }).count()).toBe(0);
});
