import { defineConfig } from 'vitest/config';

// Many tests start real processes, so the limits are only there to end a hang.
const patient = { testTimeout: 180_000, hookTimeout: 300_000 };
const browser = 'test/browser/**/*.test.ts';
const temporal = 'test/runtime/temporal/**/*.test.ts';
const postgres = 'test/runtime/postgres/**/*.test.ts';
const deploying = 'test/deploying/*.test.ts';

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...patient,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: [browser, temporal, postgres, deploying, '**/node_modules/**'],
        },
      },
      { test: { ...patient, name: 'browser', include: [browser] } },
      { test: { ...patient, name: 'temporal', include: [temporal] } },
      { test: { ...patient, name: 'postgres', include: [postgres], globalSetup: 'test/runtime/postgres/setup.ts' } },
      {
        test: {
          ...patient,
          name: 'deploying',
          include: [deploying],
          globalSetup: 'test/deploying/setup.ts',
          testTimeout: 1_200_000,
        },
      },
    ],
  },
});
