// The Pulumi program. The stack's config picks an environment, and overrides parts of it.
import * as k8s from '@pulumi/kubernetes';
import type * as pulumi from '@pulumi/pulumi';
import { ApiObject, type Chart, JsonPatch } from 'cdk8s';
import { addGames } from '../constructs/app/environments.js';
import { rethrowFast } from '../toolkit/pulumi/fail-fast.js';
import { freshBundle } from './bundle.js';
import { findTarget } from './cluster.js';
import { readStackConfig } from './config.js';
import { Installation } from './installation.js';
import { type DeployedCluster, readLastUpdate } from './last-update.js';
import { findOwnObjects, registerOwnObjects } from './preview-stack.js';

const NAME = 'tictactoe';

interface Outputs {
  readonly namespace: string;
  readonly boards: pulumi.Output<Record<string, string[]>>;
  /** The next update checks that it is given the same cluster. */
  readonly cluster?: DeployedCluster;
  /** The CRDs and the Namespace that a preview stack found missing and created. */
  readonly created?: readonly string[];
}

async function deploy(): Promise<Outputs> {
  const { environment, isPreview, sampleNodePort, cluster: clusterConfig } = readStackConfig();
  const last = await readLastUpdate();
  const target = await findTarget(clusterConfig, last);
  const { providerArgs, cluster } = target;
  const bundle = environment.operator.image ? undefined : await freshBundle();
  const operator = { ...environment.operator, bundle };
  const own = isPreview ? await findOwnObjects(environment, target, last) : undefined;

  const providers = {
    cluster: new k8s.Provider('cluster', providerArgs),
    // Only what is never deleted may be adopted. `destroy` would take an adopted game from its owner.
    retained: new k8s.Provider('retained', { ...providerArgs, upsertExistingObjects: true }),
  };
  const { namespace, boards } = new Installation(
    NAME,
    {
      operator: own ? { ...operator, createNamespace: false } : operator,
      ownCrds: own ? false : environment.ownCrds,
      games: (chart) => {
        addGames(chart, environment);
        if (environment.samples && sampleNodePort) moveSampleGrafana(chart, sampleNodePort);
      },
      retainedProvider: providers.retained,
    },
    {
      providers: [providers.cluster],
      dependsOn: own && registerOwnObjects(NAME, environment, own, providers),
    },
  );
  return { namespace, boards, cluster, created: own?.map(({ metadata }) => metadata.name) };
}

function moveSampleGrafana(chart: Chart, nodePort: number): void {
  const grafana = chart.node.tryFindChild('grafana');
  if (grafana) ApiObject.of(grafana).addJsonPatch(JsonPatch.replace('/spec/nodeport', nodePort));
}

export const { namespace, boards, cluster, created } = await deploy().catch(rethrowFast);
