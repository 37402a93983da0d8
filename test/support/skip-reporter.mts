/** Says after a run what was skipped, and why. Vitest's own summary only counts it. */
export class SkipReporter {
  onTestRunEnd(modules) {
    const counts = new Map();
    for (const test of modules.flatMap((module) => [...module.children.allTests('skipped')])) {
      const { note } = test.result();
      const line = `in ${test.module.relativeModuleId}: ${note}`;
      if (note !== undefined) counts.set(line, (counts.get(line) ?? 0) + 1);
    }
    for (const [line, count] of counts) console.log(`Skipped ${count} ${line}`);
  }
}
