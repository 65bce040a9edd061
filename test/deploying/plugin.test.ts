import { expect, test } from 'vitest';
import { createProject, eventually, launch } from '../support/cli.js';
import { declarationText } from '../support/sources.js';

const routed = "step('write'), approval('review', { question: 'Good?', target: 'write', maxKickbacks: 1 })";
const unroutable = routed.replace("target: 'write'", "target: 'wrote'");

const likeWebpack = (name) => `
  const config = { mode: 'development', entry: './main.js', externals: /^(remand|zod)/, externalsType: 'commonjs', plugins,
    resolve: { extensionAlias: { '.js': ['.ts', '.js'] } }, module: { rules: [{ test: /\\.ts$/, loader: './strip.cjs' }] } };
  (await import('${name}')).default(config).watch({}, (error, stats) => say(error ?? (stats.hasErrors() && { message: stats.toString('errors-only') })));`;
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
