import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { requestLines } from '../../../cli/render/request.js';
import { artifact, check, each, step } from '../../../compiler/dsl/index.js';
import { agentFlow, lookupTool, refundTool } from '../../support/agents.js';
import { Folder } from '../../support/cli.js';
import { pageOf } from '../../support/doors.js';
import { ask, flow, listInput, overList, text, throwing } from '../../support/flows.js';
import { mount, openEngine } from '../../support/inbox.js';
import { no, requestAt, yes } from '../conformance/play.js';

async function begin(workflow, input = {}) {
  const engine = openEngine([workflow]);
  const run = await engine.start(workflow, input, { id: 'r', by: 'sam' });
  const next = async () => (await engine.resume('r')).requests[0];
  const read = async ({ id }, name = 'dana') => (await pageOf(engine, `/requests/${id}`, name)).replace(/\s+/g, ' ');
  return { engine, run, request: run.requests[0], next, read, ...mount(engine, { drive: false }) };
}

/** Each round writes the files anew, under names of its own. */
function building(contents) {
  const folder = new Folder();
  const build = ({ round, artifact: describe }) =>
    Promise.all(
      Object.entries(contents(round)).map(([name, bytes]) => {
        writeFileSync(folder.path(`${round}-${name}`), bytes);
        return describe(folder.path(`${round}-${name}`));
      }),
    );
  const gate = ask('ship', { target: 'build', maxKickbacks: 3, approvers: ['dana'] });
  return flow([step('build', { output: z.array(artifact()) }), gate], { build });
}

test('a request says which checks passed, who replied, and what has failed elsewhere', async () => {
  const steps = [
    step('ask', { ...text, suspend: { question: 'Which?', value: z.string() } }),
    each('all', { ...overList, steps: [check('lint', { final: true })] }),
    check('audit', { final: true, when: { ask: 'never' } }),
    ask('first', { form: z.object({ why: z.string() }) }),
    ask('sign', { approvers: ['dana'] }),
    check('later', { final: true }),
    step('aside', { needs: ['first'] }),
  ];
  const handlers = { ask: ({ resumed, suspend }) => resumed ?? suspend(), aside: throwing('SECRET') };
  const { engine, request, next, read } = await begin(flow({ input: listInput, steps }, handlers), {
    list: ['a', 'b'],
  });
  await engine.answer(request.id, { by: 'ann', value: 'this' });
  await engine.answer((await next()).id, { by: 'lee', approved: true, form: { why: 'so' } });
  const sign = await next();
  const page = await read(sign);
  expect(page).toContain('Skipped the check auditPassed the check lint for 2 items');
  expect(page).toContain('ann replied at asklee filled in the form and said yes at first');
  expect(page).toMatch(/Something else in this run has failed.*aside threw an error/);
  expect(page).not.toMatch(/later|SECRET/);
  await engine.answer(sign.id, yes());
  expect(await read(sign)).not.toContain('So far');
});

test('a file is given to those who may read the request, as an attachment, and only with the bytes asked about', async () => {
  const contents = {
    'é "1".html': '<script>alert(1)</script>',
    'a.svg': '<svg/>',
    'a.PNG': '\0png',
    bin: '\0',
    empty: '',
  };
  const { request, as, errors } = await begin(building(() => contents));
  const address = (number) => `/requests/${request.id}/files/${number}`;
  const page = async () => (await as('dana').get(`/requests/${request.id}`)).text;
  const types = [];
  for (const [index, bytes] of Object.values(contents).entries()) {
    const { text: body, headers } = await as('dana').get(address(index + 1));
    expect([body, headers.get('x-content-type-options')]).toEqual([bytes, 'nosniff']);
    expect(headers.get('content-disposition')).toMatch(/^attachment; filename\*=UTF-8''[\w%.-]+$/);
    types.push(headers.get('content-type'));
  }
  expect(types.filter((type) => type !== 'application/octet-stream')).toEqual(['image/png']);
  expect((await page()).match(/<\w+ class="preview"/g)).toEqual(
    ['pre', 'pre', 'img'].map((tag) => `<${tag} class="preview"`),
  );
  expect(await page()).not.toContain('sha256');
  expect(await page()).toContain('&lt;script&gt;alert(1)');
  const statuses = [as('sam'), as('outsider'), as(undefined)].map(async ({ get }) => (await get(address(1))).status);
  expect(await Promise.all(statuses)).toEqual([200, 404, 401]);
  expect((await as('dana').get(address(6))).status).toBe(404);

  writeFileSync(request.artifacts[0].path, 'SECRET');
  rmSync(request.artifacts[1].path);
  for (const number of [1, 2]) expect((await as('dana').get(address(number))).status).toBe(409);
  expect(await page()).toMatch(/It has changed since this was asked.*It is gone/s);
  expect(await page()).not.toContain('SECRET');
  const refused = await as('dana').submit(`/requests/${request.id}/answer`, { decision: 'approve' });
  expect(refused.text).toMatch(
    /not taken\.<\/strong> (<bdi>)?The file 1-é &quot;1&quot;.html has changed.*Say no, to have it made again/,
  );
  expect(errors).toEqual([]);
});

test('a file that changes during its download never arrives whole', async () => {
  const { request, inbox } = await begin(building(() => ({ big: 'a'.repeat(300_000) })));
  const headers = { 'x-identity': '{"name":"dana"}' };
  const response = await inbox(new Request(`http://localhost/requests/${request.id}/files/1`, { headers }));
  writeFileSync(request.artifacts[0].path, 'a'.repeat(299_999));
  appendFileSync(request.artifacts[0].path, 'b');
  await expect(response.text()).rejects.toThrow('changed while it was being downloaded');
});

test('equal bytes at a new path are unchanged, and stay out of the diff', async () => {
  const { engine, request, next, read } = await begin(
    building((round) => ({ same: 'one', other: round < 3 ? 'a' : 'b' })),
  );
  await engine.answer(request.id, no('Again'));
  const second = await next();
  expect(second).toMatchObject({ unchanged: true, previousId: request.id });
  expect(await read(second)).toContain('Nothing has changed since this was last asked. A file has a new path');
  await engine.answer(second.id, no('Again'));
  const third = await next();
  const page = await read(third);
  const diff = /What changed.*What this is about/.exec(page)[0];
  expect([third.unchanged, diff.includes('2-other'), diff.includes('2-same')]).toEqual([false, true, false]);
  expect(page).toMatch(/Download 3-same · 3 bytes Unchanged was 2-same.*Download 3-other · 1 byte b/);
});

test("a file goes by as much of its path as tells it from the others, and not by the server's folders", async () => {
  const folder = new Folder();
  const build = async ({ round, artifact: describe }) => {
    const file = (name, bytes) => {
      folder.write(name, bytes);
      return describe(folder.path(name));
    };
    return {
      report: await file(`round-${round}/out/report.txt`, `draft ${round}`),
      logo: await file(`round-${round}/logo.txt`, 'logo'),
      notes: await file('notes.txt', 'notes'),
      destination: { path: '/srv/live/site.txt', sha256: 'a'.repeat(64), size: 1 },
    };
  };
  const destination = z.object({ path: z.string(), sha256: z.string(), size: z.number() });
  const output = z.object({ report: artifact(), logo: artifact(), notes: artifact(), destination });
  const gate = ask('ship', { target: 'build', maxKickbacks: 1, onExhausted: 'ask', approvers: ['dana'] });
  const { engine, request, next, read } = await begin(flow([step('build', { output }), gate], { build }));
  expect(await read(request)).toContain('reportreport.txt');
  await engine.answer(request.id, no('Again'));
  const second = await next();
  const page = await read(second);
  expect(page).toMatch(/What changed.*path: round-1\/out\/report.txt.*path: round-2\/out\/report.txt/);
  expect(page).toContain('Download round-2/logo.txt · 4 bytes Unchanged was round-1/logo.txt');
  expect(page).toMatch(/Download notes.txt · 5 bytes Unchangednotes/);
  expect(page).toContain('path/srv/live/site.txt');
  await engine.answer(second.id, no('Once more'));
  const budget = await read(await next());
  expect(budget).toContain('pathreport.txt');
  expect(page + budget).not.toContain(folder.path('notes.txt').replace('notes.txt', ''));
});

test('a form starts from its prefill, and what is taken away does not come back', async () => {
  const suspend = { question: 'Word it?', value: z.string() };
  const form = z.object({ body: z.string(), cc: z.string().optional() });
  const steps = [step('draft', { ...text, suspend }), ask('edit', { form, prefill: { body: 'draft', cc: 'draft' } })];
  const draft = (context) => context.resumed ?? context.suspend(undefined, { prefill: 'Dear Sir' });
  const { engine, request, next, as } = await begin(flow(steps, { draft }));
  const dana = as('dana');
  expect((await dana.get(`/requests/${request.id}`)).text).toContain('Dear Sir</textarea>');
  expect((await dana.submit(`/requests/${request.id}/answer`, { value: '' })).status).toBe(422);
  await dana.submit(`/requests/${request.id}/answer`, { value: 'Dear Ann' });
  const { id } = await next();
  expect((await dana.get(`/requests/${id}`)).text.match(/value="Dear Ann"/g)).toHaveLength(2);
  await dana.submit(`/requests/${id}/answer`, { decision: 'approve', 'form.body': 'Dear Ann,', 'form.cc': '' });
  expect((await engine.resume('r')).outputs.edit.form).toEqual({ body: 'Dear Ann,' });
});

test('a starter who may recall gets only the no, and seats are told in words', async () => {
  const terms = { approvers: { from: 'input.list', within: ['@staff'] }, quorum: 'all', delegable: ['@legal'] };
  const workflow = flow({ input: listInput, steps: [ask('sign', { ...terms, recall: true, final: 'decline' })] });
  const { engine, request, read, as } = await begin(workflow, { list: ['ana', 'ben', 'cy'] });
  await engine.delegate(request.id, { by: 'ben', to: 'lou' });
  await engine.answer(request.id, { by: 'lou', groups: ['legal'], approved: true });
  const page = await read(request, 'sam');
  expect(page).toContain('all of ana, ben and cy, who must also be a member of @staff');
  expect(page).toMatch(/lou, for ben, said yes.*may hand their seat to a member of @legal.*lou holds the seat of ben/);
  const path = `/requests/${request.id}`;
  expect((await as('sam').get(path)).text.match(/name="decision" value="\w+"/g)).toEqual([
    'name="decision" value="refuse"',
  ]);
  expect((await as('outsider').get(path)).text).not.toContain('id="answer"');
  expect((await as('sam').submit(`${path}/answer`, { decision: 'approve' })).status).toBe(403);
  expect((await as('sam').submit(`${path}/answer`, { decision: 'refuse', note: 'Wrong file' })).status).toBe(303);
  expect(await read(request, 'sam')).toContain('Declined by sam.The run was declined.');
});

test('a request for a call shows the tool, its arguments and the earlier calls', async () => {
  const agent = async ({ tools }) => {
    for (const amount of [40, 700, 900]) await tools.refund(`call-${amount}`, { amount });
    return null;
  };
  const { engine, request, next, read } = await begin(agentFlow({ agent }));
  await engine.answer(request.id, no('Too much'));
  await next();
  const page = await read(requestAt(await engine.get('r'), 'allow:call-900'));
  expect(page).toMatch(/For a call of refund.*arguments of refundamount900/);
  expect(page).toMatch(/Earlier calls of refundPassed call-40 amount40.*Declined by dana call-700 amount700Too much/);
});

test('a review that can send an agent back shows the calls that this would not undo, to those who may read it', async () => {
  const agent = async ({ tools, round }) => {
    await tools.lookup('look', {});
    await tools.refund(`SECRET-${round}`, { amount: 40 + round });
    if (round === 1) await tools.refund('large', { amount: 700 });
    return null;
  };
  const review = { about: ['agent'], approvers: ['dana'], target: 'plan', maxKickbacks: 1, onExhausted: 'ask' };
  const after = [ask('review', review)];
  const tools = [refundTool({ allow: { approvers: ['dana'] } }), lookupTool()];
  const workflow = agentFlow({ agent, pay: () => 'RECEIPT' }, { tools, before: [step('plan', text)], after });
  const { engine, request, next, read, as } = await begin(workflow);
  await engine.answer(request.id, no('Too much'));
  const first = await next();
  const paid = (round) => ({
    tool: 'refund',
    key: `SECRET-${round}`,
    round,
    input: { amount: 40 + round },
    status: 'passed',
  });
  expect(first.irreversibleCalls).toEqual([paid(1)]);
  const page = await read(first);
  expect(page).toMatch(/does not undo these callsrefund for "SECRET-1", of round 1, started an irreversible.*amount41/);
  expect(page).not.toMatch(/RECEIPT|lookup|amount700/);
  expect(requestLines(first, {}).join('\n')).toMatch(/does not undo these calls:\n.*"SECRET-1".*\n.*amount: 41\n\n/);
  for (const path of [`/requests/${first.id}`, `/api/requests/${first.id}`, '/api/runs/r'])
    expect(await as('outsider').get(path)).toMatchObject({ status: 200, text: expect.not.stringContaining('SECRET') });

  await engine.answer(first.id, no('Again'));
  await engine.answer((await next()).id, yes());
  const second = await next();
  expect([second.label, second.irreversibleCalls]).toEqual(['review', [paid(1), paid(2)]]);
  await engine.answer(second.id, no('Once more'));
  expect(await next()).toMatchObject({ kind: 'budget', irreversibleCalls: [paid(1), paid(2)] });
});

test('a review that cannot reach an agent does not show its calls', async () => {
  const after = [step('tidy', text), ask('last', { target: 'tidy', maxKickbacks: 1 })];
  const { request } = await begin(agentFlow({ agent: ({ tools }) => tools.refund('a', { amount: 5 }) }, { after }));
  expect([request.label, request.irreversibleCalls]).toEqual(['last', undefined]);
});

test('the page of a panel tells each person where they stand, and whom it still waits for', async () => {
  const terms = { approvers: { from: 'input.list', within: ['@staff'] }, quorum: 'all', delegable: ['@legal'] };
  const workflow = flow({ input: listInput, steps: [ask('sign', terms)] });
  const { engine, request, read, as } = await begin(workflow, { list: ['ana', 'ben', 'cy, di'] });
  expect(await read(request, 'sam')).toContain('all of ana, ben and "cy, di"');
  await engine.delegate(request.id, { by: 'ben', to: 'lou' });
  expect(await read(request, 'ana')).toContain('ana may not answer "sign", not being one of @staff.');
  expect(await read(request, 'lou')).toContain('lou may not answer "sign", not being one of @legal.');
  const outline = await read(request, 'outsider');
  expect(outline).toContain('not being one of those who were asked.');
  expect(outline).not.toMatch(/Waits for|\blou\b|\bana\b/);
  const { text: page } = await as('ben', { groups: ['staff'] }).get(`/requests/${request.id}`);
  expect(page).toContain('Your seat is with <bdi>lou</bdi>');
  await engine.answer(request.id, { by: 'ana', groups: ['staff'], approved: true });
  expect(await read(request, 'sam')).toMatch(/Waits for ?"cy, di", lou/);
});

test.each(['before', 'after'])(
  'the page of a run that ends just %s its log is read agrees with itself',
  async (moment) => {
    const { engine } = await begin(flow([ask('sign')]));
    const events = engine.events.bind(engine);
    vi.spyOn(engine, 'events').mockImplementationOnce(async (...given) => {
      const early = await events(...given);
      await engine.cancel('r', { by: 'otto' });
      return moment === 'after' ? early : events(...given);
    });
    expect(await pageOf(engine, '/runs/r')).toMatch(/Cancelled.*cancelled by otto/s);
  },
);

test('a page of the log costs no view of the whole run, and is still an outline for strangers', async () => {
  const { engine, as } = await begin(flow([step('write', text), ask('sign', { approvers: ['dana'] })]));
  const get = vi.spyOn(engine, 'get');
  const outputFor = async (...person) =>
    (await as(...person).get('/api/runs/r/events?after=2&limit=1')).json.events[0].output;
  const outputs = [await outputFor('sam'), await outputFor('root', { admin: true }), await outputFor('outsider')];
  expect(outputs).toEqual(['write 1', 'write 1', undefined]);
  expect(get).not.toHaveBeenCalled();
});

test('the terminal and the page both say that a yes to a budget request only allowed a round', async () => {
  const gate = ask('sign', { target: 'write', maxKickbacks: 1, onExhausted: 'ask' });
  const { engine, request, next, read } = await begin(flow([step('write', text), gate]));
  await engine.answer(request.id, no('Again'));
  await engine.answer((await next()).id, no('Once more'));
  const budget = await next();
  await engine.answer(budget.id, yes());
  for (const shown of [await read(budget), requestLines(await engine.request(budget.id), {}).join('\n')])
    expect(shown).toContain('dana allowed one more round');
});
