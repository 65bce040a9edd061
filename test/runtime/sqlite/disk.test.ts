import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { eventually } from '../../support/cli.js';
import { ask, text } from '../../support/flows.js';
import { yes } from '../conformance/play.js';
import { Stage } from './stage.js';

const REVIEWED = [ask('review'), step('publish')];
const unavailable = (stage, reason) => ({
  code: 'store-unavailable',
  message: expect.stringMatching(new RegExp(`${stage.db}.*${reason}`)),
});

describe.skipIf(process.platform !== 'linux')('a full disk', () => {
  /** With a file size limit of zero, no write of that process reaches any file. */
  const limit = ({ pid }, size) => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${size}:`]);

  test('refuses an answer and a start plainly, still reads, and takes both once there is room', async () => {
    const stage = new Stage(REVIEWED);
    const actor = await stage.actor();
    const run = await actor.call('start', 'one');
    limit(actor, 0);
    await expect(actor.call('answer', run.requests[0].id, yes())).rejects.toEqual(unavailable(stage, 'full'));
    await expect(actor.call('start', 'two')).rejects.toEqual(unavailable(stage, 'full'));
    expect(await actor.call('runs')).toEqual([run]);
    limit(actor, 'unlimited');
    await actor.call('answer', run.requests[0].id, yes());
    expect((await actor.call('resume', 'one')).status).toBe('passed');
    expect((await actor.call('start', 'two')).status).toBe('paused');
  });

  test('loses no outcome: a worker says so once, and goes on when there is room', async () => {
    const stage = new Stage([step('pay', { ...text, irreversible: true, description: 'waits' }), step('after')]);
    const actor = await stage.actor();
    await actor.call('start', 'one', { drive: false });
    await actor.call('work');
    await actor.enters('pay');
    limit(actor, 0);
    actor.letGo();
    await eventually(async () => expect(await actor.call('errors')).toContain('store-unavailable'));
    limit(actor, 'unlimited');
    await eventually(async () =>
      expect(await actor.call('get', 'one')).toMatchObject({ status: 'passed', outputs: { pay: actor.pid } }),
    );
    expect(stage.effects().map(({ label }) => label)).toEqual(['pay', 'after']);
    expect(await actor.call('errors')).toEqual(['store-unavailable']);
  });
});

describe.skipIf(process.platform === 'win32')('a read-only database', () => {
  const NOBODY = 65534;

  /** Permissions do not bind root, so under root the child gives that up. */
  async function pausedRun() {
    const stage = new Stage(REVIEWED);
    const actor = await stage.actor({ opens: false });
    mkdirSync(stage.path('data'));
    if (process.getuid() === 0) {
      for (const path of [stage.root, stage.path('data')]) chownSync(path, NOBODY, NOBODY);
      await actor.call('become', NOBODY);
    }
    await actor.call('open');
    const run = await actor.call('start', 'one');
    await actor.call('close');
    return { stage, actor, run };
  }

  test('can be read, refuses an answer plainly, and takes it once the file is writable', async () => {
    const { stage, actor, run } = await pausedRun();
    chmodSync(stage.db, 0o444);
    await actor.call('open');
    await expect(actor.call('answer', run.requests[0].id, yes())).rejects.toEqual(unavailable(stage, 'read-?only'));
    expect(await actor.call('get', 'one')).toEqual(run);
    chmodSync(stage.db, 0o644);
    await actor.call('answer', run.requests[0].id, yes());
    expect((await actor.call('resume', 'one')).status).toBe('passed');
  });

  test('in a read-only folder says what must be writable', async () => {
    const { stage, actor, run } = await pausedRun();
    chmodSync(stage.path('data'), 0o555);
    await expect(actor.call('open')).rejects.toEqual(unavailable(stage, 'folder'));
    chmodSync(stage.path('data'), 0o755);
    await actor.call('open');
    expect(await actor.call('get', 'one')).toEqual(run);
  });
});
