// The Pulumi program. The stack's config picks an environment, and overrides parts of it.
import type * as pulumi from '@pulumi/pulumi';
import { ApiObject, type Chart, JsonPatch } from 'cdk8s';
import { addGames } from '../constructs/app/environments.js';
import { OPERATOR_NAME } from '../operator/identity.js';
import { rethrowFast } from '../toolkit/pulumi/fail-fast.js';
import type { StackOutputs } from '../toolkit/stack/deploy-stack.js';
import { layGroundwork } from '../toolkit/stack/groundwork.js';
import { readLastUpdate } from '../toolkit/stack/last-update.js';
import type { Preview } from '../toolkit/stack/preview-stack.js';
import { freshBundle } from './bundle.js';
import { NAME, readStackConfig } from './config.js';
import { Installation, draftInstall } from './installation.js';

/** The next update reads these, to check that it is given the same cluster. */
interface Outputs extends StackOutputs {
  readonly boards: pulumi.Output<Record<string, string[]>>;
}

async function deploy(): Promise<Outputs> {
  const { environment, isPreview, sampleNodePort, cluster: clusterConfig } = readStackConfig();
  const bundle = environment.operator.image ? undefined : await freshBundle();
  const operator = { ...environment.operator, bundle };
  const preview: Preview = {
    ...operator,
    operator: OPERATOR_NAME,
    crds: environment.ownCrds,
    synthesize: (createNamespace) => draftInstall({ ...environment.operator, createNamespace }),
  };
  const { cluster, created, retainedProvider, options } = await layGroundwork({
    name: NAME,
    cluster: clusterConfig,
    last: await readLastUpdate(),
    preview: isPreview ? preview : undefined,
  });

  const { namespace, boards } = new Installation(
    NAME,
    {
      operator: isPreview ? { ...operator, createNamespace: false } : operator,
      ownCrds: isPreview ? false : environment.ownCrds,
      games: (chart) => {
        addGames(chart, environment);
        if (environment.samples && sampleNodePort) moveSampleGrafana(chart, sampleNodePort);
      },
      retainedProvider,
    },
    options,
  );
  return { namespace, boards, cluster, created };
}

function moveSampleGrafana(chart: Chart, nodePort: number): void {
  const grafana = chart.node.tryFindChild('grafana');
  if (grafana) ApiObject.of(grafana).addJsonPatch(JsonPatch.replace('/spec/nodeport', nodePort));
}

export const { namespace, boards, cluster, created } = await deploy().catch(rethrowFast);
