import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openPage, useChromium } from '../support/browser.js';
import { CHECKOUT, createProject, eventually, launch } from '../support/cli.js';
import { declarationText } from '../support/sources.js';

useChromium();

test("an unroutable refusal fails vite build, and is in the dev server's overlay until it is mended", async () => {
  const review = (target) =>
    `step('write'), approval('review', { question: 'Good?', target: '${target}', maxKickbacks: 1 })`;
  const project = createProject();
  project.write('ship.workflow.ts', declarationText('ship', review('<b>wrote</b>')));
  project.write(
    'vite.config.js',
    "import { vite as remand } from 'remand/plugin';\nexport default { plugins: [remand()] };",
  );
  project.write('index.html', '<h1>Shop</h1>');
  const vite = (...words) =>
    launch(process.execPath, [join(CHECKOUT, 'node_modules/vite/bin/vite.js'), ...words], project.root, {
      NO_COLOR: '1',
    });
  expect(await vite('build').ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('error[target-unknown]'),
  });

  const { output } = vite('--host', '127.0.0.1', '--port', '0');
  const [url] = await eventually(() => /http:\/\/127\S+/.exec(output.stdout) ?? expect.unreachable(output.stderr));
  const page = await openPage();
  await page.goto(url);
  const overlay = page.locator('vite-error-overlay');
  await overlay.getByText('"<b>wrote</b>"').first().waitFor();
  project.write('ship.workflow.ts', declarationText('ship', review('write')));
  await overlay.waitFor({ state: 'detached' });
  expect(project.has('ship.gen.ts')).toBe(true);
});
