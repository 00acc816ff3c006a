// Which version of Kubernetes the testing kit takes. Empty folders stand in for the cached installs.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';

test.each([
  ['1.30.0', '', '1.30.0'],
  ['', '1.29.4', '1.29.4'],
  ['1.30.0', '1.29.4', '1.30.0'],
])('TEST_KUBERNETES_VERSION=%s with TICTACTOE_KUBERNETES=%s gives %s', (neutral, games, version) => {
  const cache = mkdtempSync(join(tmpdir(), 'cache-'));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(cache, { recursive: true });
  });
  const folder = `kubernetes-server-${version}_kubernetes-client-${version}_etcd-3.4.16`;
  const prefix = join(cache, 'cdk8s-tictactoe', folder);
  mkdirSync(prefix, { recursive: true });
  vi.stubEnv('XDG_CACHE_HOME', cache)
    .stubEnv('PATH', '')
    .stubEnv('TEST_KUBERNETES_VERSION', neutral)
    .stubEnv('TICTACTOE_KUBERNETES', games);
  expect(controlPlaneBinaries().kubectl).toBe(join(prefix, 'bin/kubectl'));
});
