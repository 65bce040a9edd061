import { defineConfig } from 'vitest/config';

// A file's path decides its project, and `main` takes every file that no other project does, so none is left out.
// `npm test` runs `main`, which must end within three minutes on two cores: a file that needs more than about 15 seconds
// is named `*.slow.test.ts`.
const browser = 'test/browser/**/*.test.ts';
const temporal = 'test/runtime/temporal/**/*.test.ts';
const postgres = 'test/runtime/postgres/**/*.test.ts';
const deploying = 'test/deploying/**/*.test.ts';
const slow = 'test/**/*.slow.test.ts';
const installed = '**/node_modules/**';
const byFolder = [browser, temporal, postgres, deploying];

// Many tests start real processes, so the limits are only there to end a hang.
const common = { testTimeout: 180_000, hookTimeout: 300_000, exclude: [installed] };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...common, name: 'main', include: ['test/**/*.test.ts'], exclude: [slow, ...byFolder, installed] } },
      { test: { ...common, name: 'slow', include: [slow], exclude: [...byFolder, installed], testTimeout: 600_000 } },
      { test: { ...common, name: 'browser', include: [browser] } },
      { test: { ...common, name: 'temporal', include: [temporal] } },
      { test: { ...common, name: 'postgres', include: [postgres], globalSetup: 'test/runtime/postgres/setup.ts' } },
      {
        test: {
          ...common,
          name: 'deploying',
          include: [deploying],
          globalSetup: 'test/deploying/setup.ts',
          testTimeout: 1_200_000,
        },
      },
    ],
  },
});
