import { defineConfig } from 'vitest/config';
import { SkipReporter } from './test/support/skip-reporter.mts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 300_000,
    isolate: false,
    reporters: ['default', new SkipReporter()],
  },
});
