/**
 * Deleting a CRD or a Namespace deletes other people's objects with it. These annotations stop Flux, Argo CD
 * and Helm from doing so.
 */
export const NEVER_PRUNE = {
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'helm.sh/resource-policy': 'keep',
};
