// The node's programs. They are unpacked into the cache, not installed: Debian would start containerd and nginx.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { findOrInstall } from '../../toolkit/testing/conda.js';
import { CACHE } from '../pulumi/find-provider.js';
import { scratchFolder } from '../support/run.js';

const DEBIAN_PACKAGES = [
  'busybox-static',
  'catatonit',
  'containerd',
  'containernetworking-plugins',
  'nginx',
  'nginx-common',
  'runc',
];

/** The root of the unpacked packages. */
export function debianFiles(packages = DEBIAN_PACKAGES) {
  const root = join(CACHE, packages.join('_'));
  if (existsSync(root)) return root;

  console.log(
    `Unpacking Debian's packages into ${root} (once). If apt cannot find them, run "apt-get update".`,
  );
  const downloads = scratchFolder();
  const asRoot = '-oAPT::Sandbox::User=root';
  execFileSync('apt-get', ['download', '-qq', asRoot, ...packages], {
    cwd: downloads,
    stdio: 'inherit',
  });
  const partial = `${root}.${process.pid}`;
  mkdirSync(partial, { recursive: true });
  for (const file of readdirSync(downloads))
    execFileSync('dpkg', ['--extract', join(downloads, file), partial]);
  // Another suite may have been quicker.
  if (existsSync(root)) rmSync(partial, { recursive: true });
  else renameSync(partial, root);
  return root;
}

/** Always this version, since later kubelets refuse cgroup v1. */
export function kubernetesPrograms() {
  return findOrInstall({
    programs: ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubelet', 'kubectl'],
    packages: ['kubernetes-server=1.34.3', 'kubernetes-client=1.34.3', 'etcd=3.4.16'],
    searchPath: [],
    alternative: 'leave out "npm run test:node"',
  });
}
