import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { z } from 'zod';
import { artifact, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { describeFile } from '../../../runtime/engine/values/files.js';
import { ask, flow } from '../../support/flows.js';
import { decide, no, refusal, requestAt, yes } from './play.js';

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

  const publishing = (folder, publish, before = []) => {
    const file = join(folder, 'package.tgz');
    const steps = [
      ...before,
      step('pack', { output: artifact() }),
      ask('sign'),
      step('publish', { irreversible: true }),
      step('notify'),
    ];
    writeFileSync(file, 'build');
    return { file, workflow: flow(steps, { pack: (context) => context.artifact(file), publish: () => publish(file) }) };
  };

  test('a file that an irreversible step has moved is not missed by the steps after it', async ({ start, folder }) => {
    const { workflow } = publishing(folder, (file) => renameSync(file, join(folder, 'published.tgz')));
    const { engine, run } = await start(workflow);
    expect((await decide(engine, run, 'sign', yes())).status).toBe('passed');
    expect(workflow.calls('notify')).toHaveLength(1);
  });

  for (const [what, change] of Object.entries({
    'has changed': CHANGES.changes,
    'has become unreadable': (file) => {
      rmSync(file);
      mkdirSync(file);
    },
  })) {
    test(`after an irreversible step, a file that ${what} still stops the next one`, async ({ start, folder }) => {
      const { engine, run } = await start(publishing(folder, change).workflow);
      expect((await decide(engine, run, 'sign', yes())).failures).toMatchObject([
        { code: 'artifact-changed', label: 'notify', message: expect.stringContaining(what) },
      ]);
    });
  }

  test('an irreversible step before the approval excuses no missing file', async ({ start, folder }) => {
    const { file, workflow } = publishing(folder, () => {}, [step('charge', { irreversible: true })]);
    const { engine, run } = await start(workflow);
    await engine.answer(run.requests[0].id, yes());
    rmSync(file);
    expect((await engine.resume(run.id)).failures).toMatchObject([{ code: 'artifact-changed', label: 'publish' }]);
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

  test('only the artifact is bound, and not a look-alike beside it', async ({ start, folder }) => {
    const file = join(folder, 'package.tgz');
    writeFileSync(file, 'build');
    const remote = { path: '/on/another/machine', sha256: 'a'.repeat(64), size: 1 };
    const plain = z.object({ path: z.string(), sha256: z.string(), size: z.number() });
    const steps = [step('pack', { output: z.object({ local: artifact(), remote: plain }) }), ask('sign'), step('ship')];
    const pack = async ({ artifact: describe }) => ({ local: await describe(file), remote });
    const { engine, run } = await start(flow(steps, { pack }));
    expect(run.requests[0].artifacts).toEqual([run.outputs.pack.local]);
    expect((await decide(engine, run, 'sign', yes())).status).toBe('passed');
  });

  test('a file in the input, in a form on the way or in a transformed output is bound', async ({ start, folder }) => {
    const [given, attached, made] = await Promise.all(
      ['given', 'attached', 'made'].map((name) => {
        writeFileSync(join(folder, name), name);
        return describeFile(join(folder, name));
      }),
    );
    const steps = [
      step('pack', { output: artifact().transform((file) => ({ files: [file] })) }),
      ask('attach', { form: z.object({ file: artifact() }) }),
      ask('nearest'),
      ask('named', { needs: ['attach'], about: ['input', 'attach'] }),
    ];
    let { engine, run } = await start(flow({ input: z.object({ given: artifact() }), steps }, { pack: () => made }), {
      given,
    });
    run = await decide(engine, run, 'attach', yes('dana', { form: { file: attached } }));
    expect(requestAt(run, 'nearest').artifacts).toEqual([made, attached]);
    expect(requestAt(run, 'named').artifacts).toEqual([given, attached]);
  });

  test('a path that is no file fails the step that names it', async ({ start, folder }) => {
    const { releasing } = release(folder, undefined, { pack: ({ artifact: describe }) => describe(folder) });
    expect((await start(releasing)).run.failures).toMatchObject([
      { label: 'pack', message: expect.stringContaining(folder) },
    ]);
  });
}
