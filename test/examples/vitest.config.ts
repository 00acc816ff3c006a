import { defineConfig } from 'vitest/config';
import { runner } from '../support/runner.js';

export default defineConfig({
  test: {
    include: ['test/examples/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts', 'test/examples/pack.ts'],
    ...runner,
    // Beside another suite on two cores, one example can take ten minutes.
    testTimeout: 1_500_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 120_000, interval: 200 } },
  },
});
