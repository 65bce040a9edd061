import { expect, onTestFinished, test } from 'vitest';
import { sendWebhooks } from '../../../runtime/inbox/index.js';
import { eventually } from '../../support/cli.js';
import { mount, release, startReceiver } from '../../support/inbox.js';
import { freshQueue, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile();

test('a mounted inbox drives, replays and announces a run, though listings lag', async () => {
  const engine = await openEngine({ workflows: [release], address, taskQueue: freshQueue() });
  const receiver = await startReceiver();
  const secret = `whsec_${'a'.repeat(32)}`;
  const webhooks = await sendWebhooks({
    engine,
    url: receiver.url,
    secret,
    inboxUrl: 'http://localhost',
    db: ':memory:',
  });
  onTestFinished(webhooks.stop);
  const { as, errors } = mount(engine);
  const dana = as('dana');
  await engine.start(release, { version: '2.0.0' }, { id: 'a/b?', by: 'sam' });

  const answers = [
    { decision: 'refuse', note: 'Say more.' },
    { decision: 'approve', 'form.channel': '"beta"', 'form.rolloutPercent': '5' },
  ];
  for (const [index, fields] of answers.entries()) {
    await eventually(() => expect(receiver.accepted).toHaveLength(2 * index + 1));
    const { url } = receiver.accepted.at(-1).message.data;
    expect((await dana.get(url)).text.includes('What changed')).toBe(index === 1);
    expect((await dana.submit(`${url}/answer`, fields)).status).toBe(303);
  }
  await eventually(() => expect(receiver.told('a/b?').at(-1)).toBe('run.ended'));
  const { url, status } = receiver.accepted.at(-1).message.data;
  expect(status).toBe('passed');
  expect((await dana.get(`${url}?at=9`)).text).toContain('approve: refused');
  expect(errors).toEqual([]);
});
