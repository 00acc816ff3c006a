import type { Pipeline } from '../../toolkit/delivery/gitops.js';
import type { Repository } from '../../toolkit/delivery/repository.js';
import type { Environment } from './environments.js';

/** Where Flux and Argo CD find dist/. Change this to match your repository. */
const REPOSITORY: Repository = {
  url: 'https://git.example.com/platform/cdk8s-tictactoe.git',
  revision: 'main',
  fluxSource: 'flux-system',
};

export function pipelineOf(environment: string, { operator, ownCrds = true }: Environment): Pipeline {
  return {
    repository: REPOSITORY,
    product: 'tictactoe',
    environment,
    namespace: operator.namespace,
    crds: ownCrds ? 'crds' : undefined,
    stages: { operator: `${environment}/operator`, games: `${environment}/games` },
  };
}
