import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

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

/** Vitest starts the largest files first. The conformance suites are short files that take longest, and must not be last. */
class ConformanceFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (moduleId.endsWith('/conformance.test.ts') ? 0 : 1);
    return (await super.sort(files)).sort((left, right) => rank(left) - rank(right));
  }
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: ConformanceFirst },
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
