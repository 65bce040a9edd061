import { expect } from 'vitest';
import { z } from 'zod';
import { check, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text, throwing } from '../../support/flows.js';
import { aborted, asked, decide, eventually, labelsOf, logged, no, notesOf, requestAt, yes } from './play.js';

const sendBack = (label, options = {}) =>
  ask(label, { needs: ['write'], target: 'write', maxKickbacks: 2, ...options });

export function voiding(test) {
  test('yeses and requests downstream of the target are voided, and everything else stands', async ({ start }) => {
    const wide = flow([
      step('write', text),
      sendBack('legal'),
      sendBack('brand'),
      sendBack('editor'),
      step('aside', { ...text, needs: [] }),
      ask('unrelated', { needs: ['aside'] }),
    ]);
    const { engine, run: first } = await start(wide);
    await engine.answer(requestAt(first, 'legal').id, yes());
    const voided = await engine.answer(requestAt(first, 'editor').id, no('again'));
    expect(voided.outputs).toEqual({ aside: 'aside 1' });
    expect((await engine.request(requestAt(first, 'brand').id)).state).toBe('superseded');
    const second = await engine.resume(first.id);
    expect(labelsOf(second.requests.filter(({ round }) => round === 2))).toEqual(['brand', 'editor', 'legal']);
    expect(requestAt(second, 'unrelated')).toEqual(requestAt(first, 'unrelated'));
    expect(wide.calls('aside')).toHaveLength(1);
  });

  test('skips, waivers and failures are voided, and conditions are read afresh', async ({ start }) => {
    const afresh = flow(
      [
        step('write', { output: z.number() }),
        step('extra', { needs: ['write'], when: { write: 2 } }),
        ask('sign', { needs: ['write'], waiveWhen: { write: 1 } }),
        step('flaky', { needs: ['write'] }),
        sendBack('review'),
      ],
      { write: ({ round }) => round, flaky: inTurn(throwing('boom'), () => {}) },
    );
    let { engine, run } = await start(afresh);
    expect(run).toMatchObject({ status: 'paused', failures: [{ label: 'flaky' }], requests: [{ label: 'review' }] });
    run = await decide(engine, run, 'review', no('again'));
    expect(run.failures).toEqual([]);
    expect(labelsOf(run.requests)).toEqual(['review', 'sign']);
    expect(afresh.calls('extra')).toMatchObject([{ round: 1 }]);
  });

  /** `side` runs beside the review, which says no while `side` is in its first round. */
  async function voidWhileRunning(open, side, handler) {
    const racing = flow([step('write', text), side, sendBack('review')], { side: handler });
    const engine = await open(racing);
    const driving = engine.start(racing, undefined, { id: 'one' });
    const request = await asked(engine, 'one', 'review');
    await eventually(() => expect(racing.calls('side')).toHaveLength(1));
    await engine.answer(request.id, no('again'));
    return { racing, engine, driving };
  }

  test('a running step is aborted, its result is dropped, and the new round waits for it', async ({ open, latch }) => {
    const cleanUp = latch();
    const first = async ({ signal }) => {
      await aborted(signal);
      await cleanUp.released;
      return 'stale';
    };
    const { racing, engine, driving } = await voidWhileRunning(
      open,
      step('side', text),
      inTurn(first, () => 'fresh'),
    );
    await aborted(racing.calls('side')[0].signal);
    cleanUp.release();
    expect((await driving).outputs).toEqual({ write: 'write 2', side: 'fresh' });
    const events = await engine.events('one');
    const [dropped] = await logged(engine, 'one', 'result-dropped');
    expect(events.find(({ type, round }) => type === 'node-started' && round === 2).seq).toBeGreaterThan(dropped.seq);
    expect(racing.calls('side')[1].previous).toBeUndefined();
  });

  test('a step that ignores its signal is left behind, and never sees the work of a later round', async ({
    open,
    latch,
  }) => {
    const stuck = latch();
    const { racing, engine, driving } = await voidWhileRunning(
      open,
      step('side', text),
      inTurn(
        () => stuck.released.then(() => 'stale'),
        () => 'fresh',
      ),
    );
    const run = await driving;
    expect(racing.calls('side').map(({ outputs }) => outputs.write)).toEqual(['write 1', 'write 2']);
    stuck.release();
    expect(await decide(engine, run, 'review', yes())).toMatchObject({ status: 'passed', outputs: { side: 'fresh' } });
  });

  test('a running check finishes, and its late no adds a note at no cost', async ({ open, latch }) => {
    const slow = latch();
    const late = async ({ signal }) => {
      await slow.released;
      return { approved: false, note: signal.aborted ? 'aborted' : 'red' };
    };
    const side = check('side', { target: 'write', maxKickbacks: 1 });
    const { racing, driving } = await voidWhileRunning(
      open,
      side,
      inTurn(late, () => ({ approved: true })),
    );
    slow.release();
    const run = await driving;
    expect(racing.calls('write').map(({ findings }) => notesOf(findings))).toEqual([[], ['again', 'red']]);
    expect(run.budgets).toContainEqual({ on: 'gate', label: 'side', max: 1, left: 1 });
  });

  test('the late yes of a voided check does not count', async ({ open, latch }) => {
    const slow = latch();
    const verdicts = inTurn(
      () => slow.released.then(() => ({ approved: true })),
      () => ({ approved: false, note: 'red' }),
    );
    const { driving } = await voidWhileRunning(open, check('side', { final: true }), verdicts);
    slow.release();
    expect((await driving).failures).toEqual([{ code: 'refused', label: 'side', message: 'red' }]);
  });
}
