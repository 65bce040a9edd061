import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { artifact, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow } from '../../support/flows.js';
import { decide, no, refusal, yes } from './play.js';

function release(folder, gates = [ask('sign', { target: 'pack', maxKickbacks: 1 })], { rules, ...handlers } = {}) {
  const file = join(folder, 'package.tgz');
  const pack = ({ artifact: describe, round }) => {
    writeFileSync(file, `build ${round}`);
    return describe(file);
  };
  const steps = [step('pack', { output: artifact() }), ...gates, step('stage'), step('publish')];
  return { file, releasing: flow({ steps, rules }, { pack, ...handlers }) };
}

const CHANGES = { changes: (file) => writeFileSync(file, 'build X'), vanishes: (file) => rmSync(file) };

export function artifacts(test) {
  for (const [verb, change] of Object.entries(CHANGES)) {
    test(`if the file ${verb} before the yes, the yes is not taken, and a no is`, async ({ start, folder }) => {
      const { file, releasing } = release(folder);
      let { engine, run } = await start(releasing);
      expect(run.requests[0].artifacts).toEqual([
        { path: file, size: 7, sha256: expect.stringMatching(/^[0-9a-f]{64}$/) },
      ]);
      change(file);
      expect((await refusal(engine.answer(run.requests[0].id, yes()), 'artifact-changed')).message).toContain(file);
      expect(await engine.get(run.id)).toEqual(run);
      run = await decide(engine, run, 'sign', no('pack it again'));
      expect((await decide(engine, run, 'sign', yes())).status).toBe('passed');
    });

    test(`if the file ${verb} after the yes, the next step does not start until it is back`, async ({
      start,
      folder,
    }) => {
      const { file, releasing } = release(folder);
      const { engine, run } = await start(releasing);
      await engine.answer(run.requests[0].id, yes());
      change(file);
      const failed = [{ code: 'artifact-changed', label: 'stage', message: expect.stringContaining(file) }];
      expect((await engine.resume(run.id)).failures).toEqual(failed);
      expect((await engine.retry(run.id)).failures).toEqual(failed);
      expect(releasing.calls('stage')).toEqual([]);
      writeFileSync(file, 'build 1');
      expect((await engine.retry(run.id)).status).toBe('passed');
    });
  }

  test('the file is hashed before each step that follows, not only the first', async ({ start, folder }) => {
    const { releasing } = release(folder, undefined, { stage: ({ outputs }) => CHANGES.changes(outputs.pack.path) });
    const { engine, run } = await start(releasing);
    expect((await decide(engine, run, 'sign', yes())).failures).toMatchObject([
      { code: 'artifact-changed', label: 'publish' },
    ]);
    expect(releasing.calls('publish')).toEqual([]);
  });

  test('each yes of a quorum is for the same bytes', async ({ start, folder }) => {
    const { file, releasing } = release(folder, [ask('sign', { quorum: 2 })]);
    const { engine, run } = await start(releasing);
    await engine.answer(run.requests[0].id, yes('dana'));
    CHANGES.changes(file);
    await refusal(engine.answer(run.requests[0].id, yes('lee')), 'artifact-changed');
  });

  test('the yes to a hold is bound to the bytes too', async ({ start, folder }) => {
    const { file, releasing } = release(folder, [], { rules: [requireHumanBefore('stage', { mode: 'suspend' })] });
    const { engine, run } = await start(releasing);
    await engine.answer(run.requests[0].id, yes());
    CHANGES.changes(file);
    expect((await engine.resume(run.id)).failures).toMatchObject([{ code: 'artifact-changed', label: 'stage' }]);
  });

  test('a path that is no file fails the step that names it', async ({ start, folder }) => {
    const { releasing } = release(folder, undefined, { pack: ({ artifact: describe }) => describe(folder) });
    expect((await start(releasing)).run.failures).toMatchObject([
      { label: 'pack', message: expect.stringContaining(folder) },
    ]);
  });
}
