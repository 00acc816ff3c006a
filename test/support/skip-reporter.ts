import type { Reporter, TestModule } from 'vitest/node';

/** Names each skipped test in a line that `.ci/run` repeats at its end. */
export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    if (modules.length === 0) console.log('SKIPPED: it has no test files.');
    for (const module of modules) {
      for (const test of module.children.allTests('skipped')) {
        const { note } = test.result();
        console.log(`SKIPPED: ${module.relativeModuleId} > ${test.fullName}${note ? ` (${note})` : ''}`);
      }
    }
  }
}
