import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, eventually, launch } from '../support/cli.js';
import { declarationText } from '../support/sources.js';

const routed = "step('write'), approval('review', { question: 'Good?', target: 'write', maxKickbacks: 1 })";
const unroutable = routed.replace("target: 'write'", "target: 'wrote'");

const likeWebpack = (name) => `
  const config = { mode: 'development', entry: './main.js', externals: /^(remand|zod)/, externalsType: 'commonjs', plugins,
    resolve: { extensionAlias: { '.js': ['.ts', '.js'] } }, module: { rules: [{ test: /\\.ts$/, loader: './strip.cjs' }] } };
  (await import('${name}')).default(config).watch({}, (error, stats) => say(error ?? stats.compilation.errors[0]));`;
const likeRollup = `
  watcher.on('event', ({ code, error, result }) => ['ERROR', 'BUNDLE_END'].includes(code) && (say(error), result?.close()));`;

/** Each watches `main.js`, and says how each build has ended. */
const WATCHERS = {
  vite: `const build = { ssr: 'main.js', watch: {} };
    const watcher = await (await import('vite')).build({ plugins, logLevel: 'silent', build, ssr: { external: true } });${likeRollup}`,
  rollup: `const { transformSync } = await import('esbuild');
    const typescript = { resolveId: (id) => /\\.(gen|workflow)\\.js$/.test(id) ? process.cwd() + id.slice(1, -2) + 'ts' : null,
      transform: (code) => transformSync(code, { loader: 'ts' }).code };
    const watcher = (await import('rollup')).watch({ input: 'main.js', external: /^(remand|zod)/, output: { dir: 'dist' },
      plugins: [...plugins, typescript] });${likeRollup}`,
  esbuild: `plugins.push({ name: 'say', setup: (build) => build.onEnd(({ errors }) => say(errors[0] && { message: errors[0].text })) });
    await (await (await import('esbuild')).context({ entryPoints: ['main.js'], bundle: true, packages: 'external',
      outdir: 'dist', logLevel: 'silent', plugins })).watch();`,
  webpack: likeWebpack('webpack'),
  rspack: likeWebpack('@rspack/core'),
};

function application(steps) {
  const project = createProject();
  project.link('vite', 'rollup', 'esbuild', 'webpack', '@rspack');
  project.write('ship.workflow.ts', declarationText('ship', steps));
  project.write('main.js', "import * as generated from './ship.gen.js';\nconsole.log(generated);");
  project.write(
    'strip.cjs',
    "module.exports = (code) => require('esbuild').transformSync(code, { loader: 'ts' }).code;",
  );
  return project;
}

test.each(Object.keys(WATCHERS))('%s fails on an unroutable refusal, and builds once it is mended', async (name) => {
  const project = application(unroutable);
  project.write(
    'watch.mjs',
    `const plugins = [(await import('remand/plugin')).${name}()];
    const say = (error) => console.log(error ? 'failed: ' + error.message : 'built');
    ${WATCHERS[name]}`,
  );
  const { output } = launch(process.execPath, ['watch.mjs'], project.root);
  await eventually(() => expect(output.stdout + output.stderr).toMatch(/^failed: .*error\[target-unknown\]/s));
  expect(project.has('ship.gen.ts')).toBe(false);
  // A watcher may not be listening yet when it reports its first build.
  let saves = 0;
  await eventually(() => {
    if (saves++ % 200 === 0) project.write('ship.workflow.ts', declarationText('ship', routed) + '\n'.repeat(saves));
    expect(output.stdout + output.stderr).toMatch(/^built$/m);
  });
  expect(project.read('dist/main.js')).toContain('fingerprint');
});

test('check --watch prints lines that the documented problem matcher reads', async () => {
  const [, tasks] = /```json\n(\{\n {2}"version".*?)```/s.exec(readFileSync(join(CHECKOUT, 'docs/ci.md'), 'utf8'));
  const { pattern, background } = JSON.parse(tasks).tasks[0].problemMatcher;
  const project = application(unroutable);
  const { output } = project.start(['check', '--watch', '--format', 'line']);
  const count = (source) => output.stderr.match(new RegExp(source, 'gm'))?.length;
  await eventually(() => expect(count(background.endsPattern)).toBe(1));
  const found = new RegExp(pattern.regexp).exec(output.stdout.trimEnd());
  expect(['file', 'line', 'severity', 'code'].map((part) => found[pattern[part]])).toEqual([
    'ship.workflow.ts',
    '4',
    'error',
    'target-unknown',
  ]);
  const before = output.stdout;
  project.write('ship.workflow.ts', declarationText('ship', routed));
  await eventually(() => expect(count(background.endsPattern)).toBe(2));
  expect([count(background.beginsPattern), output.stdout, project.has('ship.gen.ts')]).toEqual([2, before, false]);
});
