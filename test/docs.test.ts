import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, launch, typecheck } from './support/cli.js';
import { commandsIn, follow, read, writeFilesIn } from './support/pages.js';

const pages = globSync(['*.md', 'docs/*.md', 'examples/*/README.md'], { cwd: CHECKOUT });

test('the README works as written, and its error is what the compiler prints', async () => {
  const project = createProject();
  writeFilesIn('README.md', project);
  const printed = await follow(project, commandsIn('README.md'));
  expect(printed.at(-1)).toMatch(/ticket\nT-1\n.*passed/s);

  project.edit('ship-it.workflow.ts', "?', target: 'implement'", "?', target: 'deploy'");
  const { code, stdout, stderr } = await project.remand('check');
  expect(code).toBe(1);
  expect(stdout + stderr).toContain(/```text\n(error.*?)```/s.exec(read('README.md'))[1]);
});

test('the programs that build on the README type-check, and that of the engine runs', async () => {
  const project = createProject();
  for (const page of [
    'README.md',
    'docs/engine.md',
    'docs/inbox.md',
    'docs/webhooks.md',
    'docs/temporal.md',
    'docs/stores.md',
  ]) {
    writeFilesIn(page, project);
  }
  project.write(
    'your-session.ts',
    'export declare function yourSession(request: Request): Promise<{ email: string; teams: string[]; isAuditor: boolean } | undefined>;',
  );
  project.link('tsx', 'hono');
  await project.remand('compile');
  expect(
    ['main.ts', 'app.ts', 'announce.ts', 'on-temporal.ts', 'on-postgres.ts'].filter((file) => !project.has(file)),
  ).toEqual([]);
  const checked = await typecheck(project, 'typescript', { skipLibCheck: true, types: ['node'] });
  expect(checked).toMatchObject({ code: 0, stdout: '' });
  const script = await launch(process.execPath, ['--import', 'tsx', 'main.ts'], project.root).ended;
  expect(script).toMatchObject({ code: 0, stdout: 'T-1\n\npassed\n' });
});

test('the pages on lists, waits and endings type-check and work as written', async () => {
  const project = createProject();
  const tasks = ['docs/lists.md', 'docs/waits.md', 'docs/endings.md'];
  for (const page of tasks) writeFilesIn(page, project);
  const printed = await follow(project, tasks.flatMap(commandsIn));
  expect(printed.join('')).toMatch(/title for "b.md" \(round 2\).*Paid: R-7.*Releasing .*Sorry: It is being painted/s);
  expect(await typecheck(project, 'typescript', { skipLibCheck: true, types: ['node'] })).toMatchObject({
    code: 0,
    stdout: '',
  });
});

test('the page on agents compiles with its rule proved, and type-checks', async () => {
  const project = createProject();
  project.link('ai');
  writeFilesIn('docs/agents.md', project);
  expect((await project.json('compile')).value.diagnostics).toEqual([]);
  const checked = await typecheck(project, 'typescript', { skipLibCheck: true, types: ['node'] });
  expect(checked).toMatchObject({ code: 0, stdout: '' });
});

test('every link between pages leads to a file and a heading', () => {
  const anchors = (page) =>
    [...read(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, path, anchor]) => ({
      link: `${page} ${link}`,
      file: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  const broken = links.filter(
    ({ file, anchor }) => !existsSync(join(CHECKOUT, file)) || (anchor && !anchors(file).includes(anchor)),
  );
  expect(links.length).toBeGreaterThan(pages.length);
  expect(broken.map(({ link }) => link)).toEqual([]);
});

test('the README lists every page', () => {
  expect(pages.filter((page) => page.startsWith('docs/') && !read('README.md').includes(`(${page})`))).toEqual([]);
});
