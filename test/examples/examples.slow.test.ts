import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, Folder, launch, launchAtTerminal, requestIn, typecheck } from '../support/cli.js';
import { commandsIn, follow } from '../support/pages.js';

const DEMO = ['--import', 'tsx', 'examples/ship-it/demo.ts'];

/** A copy of an example, and the commands of its README. */
function example(name: string) {
  return { project: createProject(`examples/${name}`), commands: commandsIn(`examples/${name}/README.md`) };
}

test('every example compiles without a warning to its committed manifest, and passes strict tsc', async () => {
  const project = createProject('examples');
  for (const { name } of readdirSync(join(CHECKOUT, 'examples'), { withFileTypes: true }).filter(
    (entry) => entry.isDirectory() && entry.name !== '.remand',
  )) {
    const { code, stdout } = await project.start(['compile', '--json'], name).ended;
    expect([name, code, JSON.parse(stdout).diagnostics]).toEqual([name, 0, []]);
    const manifest = `${name}/${name}.manifest.json`;
    await expect(project.read(manifest)).toMatchFileSnapshot(join(CHECKOUT, 'examples', manifest));
  }
  project.link('ai', 'picocolors', 'shlex');
  const { compilerOptions } = JSON.parse(project.read('tsconfig.json'));
  expect(await typecheck(project, 'typescript', compilerOptions)).toMatchObject({ code: 0, stdout: '' });
});

test('without a terminal, the demo plays the answers and says so, and writes nothing in the checkout', async () => {
  const before = readdirSync(join(CHECKOUT, 'examples/ship-it'));
  const { code, stdout } = await launch(process.execPath, DEMO, CHECKOUT, { TMPDIR: new Folder().root }).ended;
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /target-not-upstream.*is paused.*demo plays the answer.*\+ +region,orders,revenue.*run passed/s,
  );
  expect(readFileSync(`${/Published (.*)/.exec(stdout)?.[1]}`, 'utf8')).toBe(
    'region,orders,revenue\nEast,2,263.00\nNorth,3,423.00\nSouth,2,482.00\nWest,1,999.00\n',
  );
  expect(readdirSync(join(CHECKOUT, 'examples/ship-it'))).toEqual(before);
});

test('at a terminal, the demo asks, and reworks by the note that it is given', async () => {
  const demo = launchAtTerminal(DEMO, CHECKOUT, { TMPDIR: new Folder().root });
  await demo.answer('Your turn', 'add a total\r');
  await demo.answer('Your turn', 'yes\r');
  const { code, text } = await demo.ended;
  expect([code, text]).toEqual([0, expect.stringMatching(/Published .*\n\nEast.*Total,8,2167.00/s)]);
  expect(text).not.toContain('plays the answer');
});

test('agent-loop mends what both checks found, takes a review, and merges the approved commit', async () => {
  const { project, commands } = example('agent-loop');
  const [first] = await follow(project, commands);
  expect(first).toMatch(/trailing whitespace/);
  expect(first).toMatch(/should be 'ready-go'/);
  const { status, outputs } = (await project.json('show', 'slugify')).value;
  expect([status, outputs.implement.code]).toEqual(['passed', expect.stringMatching(/^\/\*\* Turns/)]);
  const main = await launch('git', ['rev-parse', 'main'], outputs.checkout.repository).ended;
  expect(main.stdout.trim()).toBe(outputs.implement.commit);
});

test('incident loops, asks for a value, and is held only above 1,000', async () => {
  const { project, commands } = example('incident');
  const [, held, , timeline] = await follow(project, commands);
  expect(held).toMatch(/amount: 4200.*Held by +HITL-01/s);
  expect(timeline).toMatch(/✓ diagnose \(round 3\).*breaks rule HITL-01, authorised by dana/s);

  const remedy = async (amount: number) => {
    const { stdout } = await project.remand('run', 'incident', '--input', JSON.stringify({ amount }));
    return (await project.json('reply', requestIn(stdout), '--value', '{"remedy":"credit"}')).value;
  };
  expect((await remedy(1000)).status).toBe('passed');
  const refused = await project.json(
    'refuse',
    (await remedy(1001)).requests[0].id,
    '--note',
    'too much',
    '--group',
    'finance',
  );
  expect(refused.value.failures).toMatchObject([
    { code: 'rule-violated', message: expect.stringContaining('HITL-01') },
  ]);
  expect(project.lines('out/ledger.jsonl').map((line) => JSON.parse(line).amount)).toEqual([4200, 1000]);
});

test('release publishes the very bytes that two maintainers other than the starter approved', async () => {
  const { project, commands } = example('release');
  const [started] = await follow(project, commands.slice(0, 2));
  expect(started).toContain('loaders has 2 items: 2 passed');
  const [{ id, subject }] = (await project.json('pending')).value;
  const faultOf = async (name: string) => (await project.json('approve', id, '--as', name)).value.error?.code;
  expect(await faultOf('Ana')).toBe('not-approver');
  expect(await faultOf(' BEN')).toBe('already-answered');
  expect(await project.json('approve', id, '--as', 'ben')).toMatchObject({ value: { status: 'paused' } });

  const bytes = readFileSync(subject.pack.path);
  appendFileSync(subject.pack.path, 'more');
  expect(await faultOf('chloe')).toBe('artifact-changed');
  writeFileSync(subject.pack.path, bytes);
  await follow(project, commands.slice(2), id);
  expect(readFileSync(project.path('out/registry/example-greeting-1.0.0.tgz'))).toEqual(bytes);
});

test('a release that another has overtaken fails, and is not in doubt', async () => {
  const { project, commands } = example('release');
  const [, waiting] = await follow(project, commands.slice(0, 2));
  project.write('out/registry/example-greeting-1.0.0.tgz', 'earlier');
  const { failures } = (await project.json('approve', requestIn(waiting), '--as', 'chloe')).value;
  expect(failures).toEqual([
    { code: 'threw', label: 'publish', message: expect.stringContaining('was published'), causes: expect.any(Array) },
  ]);
  expect(project.read('out/registry/example-greeting-1.0.0.tgz')).toBe('earlier');
});

test('expense goes back to its requester, takes a form, and is waived when small', async () => {
  const { project, commands } = example('expense');
  const [asked, sentBack] = await follow(project, commands.slice(0, 2));
  const forged = ['--as', 'mallory', '--value', '{"amount":99,"purpose":"Mine"}'];
  expect((await project.json('reply', requestIn(sentBack), ...forged)).value.error.code).toBe('not-approver');
  await follow(project, commands.slice(2), requestIn(sentBack));
  expect(asked).toMatch(/Escalates +to @directors.*in 2d.*Deadline.*in 5d/s);
  expect(sentBack).toMatch(/What should it say now\?.*Which conference\?/s);
  expect((await project.remand('run', 'expense', '--input', '{"amount":100,"purpose":"Taxi"}')).code).toBe(0);
  expect(project.lines('out/payments.jsonl').map((line) => JSON.parse(line))).toMatchObject([
    { amount: 480, purpose: 'Database conference, two days', costCentre: 'CC-204' },
    { amount: 100, costCentre: 'petty cash' },
  ]);
});

test('order takes turns, is undone when it is declined, and ships once it is paid', async () => {
  const { project, commands } = example('order');
  const [first, second, , declined] = await follow(project, commands);
  expect(first).toContain(`remand send A-1 paid --key pay-A-1 --value '{"receipt": <string>}'`);
  expect(second).toContain('waits for its turn at "desk", behind A-1');
  expect(declined).toMatch(/charge is undone.*reserve is undone.*✓ notify.*was declined at manager by dana/s);
  const book = (name: string) =>
    readdirSync(project.path(`out/${name}`)).map((key) => project.read(`out/${name}/${key}`));
  expect(['reservations/desk', 'reversals', 'shipments'].map(book)).toEqual([
    ['1\n'],
    ['1200\n'],
    ['1 × desk, receipt R-2\n'],
  ]);
  expect(book('letters').sort()).toEqual([
    'Order A-1 is off: We cannot deliver to that address\n',
    'Order A-2 is on its way\n',
  ]);
});

test('translate redoes only the two files that the reviewer sends back', async () => {
  const { project, commands } = example('translate');
  const [, , , timeline] = await follow(project, commands);
  expect(timeline).toMatch(/✓ draft for 5 items.*back to draft for "cart-empty.txt" and "cart-saved.txt"/s);
  const { items } = (await project.json('show', 'german')).value.nodes.find(({ label }) => label === 'files');
  expect(items.filter(({ nodes }) => nodes[0].round > 1).map(({ key }) => key)).toEqual([
    'cart-empty.txt',
    'cart-saved.txt',
    'sent.txt',
  ]);
  expect(readdirSync(project.path('out'))).toHaveLength(8);
  expect(project.read('out/cart-empty.txt') + project.read('out/sent.txt')).toBe(
    'Warenkorb leer\nE-Mail gesendet: {address}\n',
  );
});

test('support-agent asks about the large refund alone, and pays none again when its reply is sent back', async () => {
  const { project, commands } = example('support-agent');
  project.link('ai');
  const refunds = () => project.lines('out/refunds.jsonl').map((line) => JSON.parse(line).amount);
  const [, asked] = await follow(project, commands.slice(0, 2));
  expect([asked, refunds()]).toEqual([expect.stringMatching(/Refund this\?.*300/s), [40]]);
  await follow(project, commands.slice(2), requestIn(asked));
  expect(refunds()).toEqual([40, 300]);
  expect(project.lines('out/replies.jsonl').map((line) => JSON.parse(line).reply)).toEqual([
    'We are very sorry. We have refunded 40 for the lamp. We have refunded 300 for the desk.',
  ]);
});

test('contract is recalled, passes with a stand-in, and is sent with an edited letter', async () => {
  const { project, commands } = example('contract');
  const [asked, , , , handed, signing, , timeline] = await follow(project, commands);
  expect(asked).toMatch(
    /both ana and ben, who must also be a member of @staff \(not sam\).*sam, who started the run, may say no/s,
  );
  expect(handed).toMatch(/lee holds the seat of ben at review.*Yet to answer: lee\n/s);
  expect(signing).toMatch(/the form starts from\n.*subject: Contract with Acme/);
  expect(timeline).toMatch(/ben hands their seat at review to lee.*lee says yes at review on behalf of ben/s);
  expect(project.lines('out/sent.jsonl').map((line) => JSON.parse(line))).toMatchObject([
    { subject: 'Our contract', body: expect.stringMatching(/^Please find/), terms: 'Pay in 30 days' },
  ]);
  const rows = (await project.remand('audit')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(rows.filter(({ type }) => ['refused', 'delegated', 'approved'].includes(type))).toMatchObject([
    { by: 'sam', detail: 'recalled by the starter' },
    { by: 'ana', within: ['@staff'], groups: ['staff'] },
    { by: 'ben', detail: 'the seat of ben to lee' },
    { by: 'lee', onBehalfOf: 'ben' },
    { by: 'dana' },
  ]);
});
