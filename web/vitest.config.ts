// Runs the unit tests beside the sources, and the tests in e2e/ against the real binary.
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@berth/sdk': `${import.meta.dirname}/sdk/src/index.ts` } },
  test: {
    include: ['**/*.test.{ts,tsx}'],
    exclude: ['**/node_modules/**', '**/dist/**'],
    maxWorkers: 2,
    // These only keep a failure from hanging.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
  },
});
