import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** These run longest, mostly because they wait. */
const SLOW = [
  'cluster/watch-faults',
  'cluster/write-faults',
  'cluster/leader-election',
  'system/testing-kit',
  'system/package',
  'system/explored',
  'system/verify',
  'examples/tutorial',
  'examples/database',
];

/** Starts the slow files first, so that none is left to run alone at the end. A clean clone has no times to go by. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isSlow = ({ moduleId }: TestSpecification) =>
      SLOW.some((name) => moduleId.endsWith(`/${name}.test.ts`));
    const sorted = await super.sort(files);
    return [...sorted.filter(isSlow), ...sorted.filter((file) => !isSlow(file))];
  }
}

/** How the files of any suite are run. */
export const runner = {
  // Each file has a control plane of its own, and spends much of its time waiting on it.
  maxWorkers: 4,
  sequence: { sequencer: SlowFirst },
  ...(process.env.TICTACTOE_RUN_FOLDER && { reporters: ['default', './test/support/skip-reporter.ts'] }),
};
