import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/image/*.image.ts'], testTimeout: 300_000, hookTimeout: 1_800_000 },
});
