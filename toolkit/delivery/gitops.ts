// The objects with which Flux or Argo CD applies an environment's folders, each once the one before it is healthy.
import { join, posix } from 'node:path';
import type { IApplication } from '@kubernetes-models/argo-cd/argoproj.io/v1alpha1';
import type { IKustomization } from '@kubernetes-models/flux-cd/kustomize.toolkit.fluxcd.io/v1';
import { ApiObject, App, Chart, Yaml } from 'cdk8s';
import type { OperatorCrds } from '../install/operator-crds.js';
import { writeManifestFolder } from './folders.js';
import type { Repository } from './repository.js';

export interface Pipeline {
  readonly repository: Repository;
  /** Starts the name of each object. */
  readonly product: string;
  readonly environment: string;
  readonly namespace: string;
  /** The folder of the CRDs within the output. Undefined where another environment applies them. */
  readonly crds: string | undefined;
  /** The folder of each later stage within the output, in order. */
  readonly stages: Readonly<Record<string, string>>;
}

interface Stage {
  readonly name: string;
  readonly path: string;
}

export function writePipeline(outdir: string, pipeline: Pipeline): void {
  writeManifestFolder(join(outdir, pipeline.environment, 'flux'), fluxChart(pipeline));
  writeManifestFolder(join(outdir, pipeline.environment, 'argocd'), argoCdChart(pipeline));
}

/** A merge patch, not a manifest: applying a ConfigMap of that name would drop Argo CD's other settings. */
export function writeArgoCdHealthChecks(outdir: string, { argoCdHealthChecks }: OperatorCrds): void {
  Yaml.save(join(outdir, 'argocd-cm.patch.yaml'), [{ data: argoCdHealthChecks }]);
}

/** One name for all environments, since a cluster has the CRDs only once. */
const crdsStageOf = ({ product }: Pipeline): string => `${product}-crds`;

function stagesOf(pipeline: Pipeline): Stage[] {
  const { repository, product, environment, crds, stages } = pipeline;
  const pathOf = (folder: string): string => posix.join('.', repository.path ?? 'dist', folder);
  return [
    ...(crds === undefined ? [] : [{ name: crdsStageOf(pipeline), path: pathOf(crds) }]),
    ...Object.entries(stages).map(([stage, folder]) => ({
      name: `${product}-${environment}-${stage}`,
      path: pathOf(folder),
    })),
  ];
}

/** One Kustomization for each stage. */
export function fluxChart(pipeline: Pipeline): Chart {
  const chart = new Chart(new App(), 'flux', { namespace: 'flux-system' });
  // Where another environment applies the CRDs, the operator waits for that one's stage.
  let previous = crdsStageOf(pipeline);
  for (const { name, path } of stagesOf(pipeline)) {
    const holdsCrds = name === crdsStageOf(pipeline);
    const spec: IKustomization['spec'] = {
      sourceRef: { kind: 'GitRepository', name: pipeline.repository.fluxSource ?? 'flux-system' },
      path: `./${path}`,
      dependsOn: holdsCrds ? undefined : [{ name: previous }],
      interval: '10m',
      retryInterval: '1m',
      // Checks the health of every object by kstatus, which our conditions follow.
      wait: true,
      timeout: '3m',
      prune: !holdsCrds,
    };
    new ApiObject(chart, name, {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name },
      spec,
    });
    previous = name;
  }
  return chart;
}

/** One Application whose sources are the stages, each in its own sync wave. */
export function argoCdChart(pipeline: Pipeline): Chart {
  const { repository, product, environment, namespace } = pipeline;
  const spec: IApplication['spec'] = {
    project: 'default',
    destination: { server: 'https://kubernetes.default.svc', namespace },
    sources: stagesOf(pipeline).map(({ path }, wave) => ({
      repoURL: repository.url,
      targetRevision: repository.revision ?? 'main',
      path,
      // Added here and not in the folders, which then serve every tool alike.
      kustomize: { commonAnnotations: { 'argocd.argoproj.io/sync-wave': `${wave}` } },
    })),
    syncPolicy: { automated: { prune: true, selfHeal: true }, syncOptions: ['ServerSideApply=true'] },
  };
  const chart = new Chart(new App(), 'argocd', { namespace: 'argocd' });
  const metadata = { name: `${product}-${environment}` };
  new ApiObject(chart, 'application', {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata,
    spec,
  });
  return chart;
}
