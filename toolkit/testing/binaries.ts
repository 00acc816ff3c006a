import { findOrInstall } from './conda.js';

const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'] as const;

const DEFAULT_VERSION = '1.34.3';

export type Binaries = Record<(typeof PROGRAMS)[number], string>;

/** `TEST_KUBERNETES_VERSION` asks for one exact version, so whatever else is installed is passed over. */
export function controlPlaneBinaries(): Binaries {
  const { TEST_KUBERNETES_VERSION, TICTACTOE_KUBERNETES, KUBEBUILDER_ASSETS, PATH } = process.env;
  const asked = TEST_KUBERNETES_VERSION || TICTACTOE_KUBERNETES;
  const version = asked || DEFAULT_VERSION;
  return findOrInstall({
    programs: PROGRAMS,
    packages: [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd=3.4.16'],
    searchPath: asked ? [] : [KUBEBUILDER_ASSETS, PATH],
    alternative: `put ${PROGRAMS.join(', ')} on PATH or in the folder that KUBEBUILDER_ASSETS names`,
  });
}
