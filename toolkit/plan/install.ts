// Finds the operator's Deployment. Its flags decide much of what a pass writes, such as labels and images.
import type { Client } from '../client/client.js';
import { SetupError, hasCode } from '../client/errors.js';
import { isSettingVariable } from '../define/settings.js';
import { expandArguments } from '../install/arguments.js';
import { NAMESPACE_VARIABLE, NAME_LABEL } from '../install/plan.js';
import { kinds } from '../kinds/built-in.js';
import type { Fields } from '../kinds/json.js';
import type { ObjectOf } from '../kinds/kind.js';
import type { Variable } from '../process/settings.js';
import type { PlanRequest } from './protocol.js';

type Deployment = ObjectOf<typeof kinds.Deployment>;

export interface Install {
  /** Completes "with the flags of ...". */
  readonly source: string;
  readonly args: readonly string[];
  readonly env: readonly Variable[];
  /** Where the Secrets of `env` are. */
  readonly namespace: string;
  readonly notes: readonly string[];
}

export const isDeploymentOf = (operator: string, manifest: Fields): boolean =>
  manifest.kind === 'Deployment' &&
  (manifest as unknown as Deployment).metadata?.name === operator &&
  (manifest as unknown as Deployment).metadata.labels?.[NAME_LABEL] === operator;

/** One in the files counts first, then the cluster's, and last the one that the project has synthesized. */
export async function installOf(operator: string, client: Client, request: PlanRequest): Promise<Install> {
  const among = (manifests: readonly Fields[]): Deployment[] =>
    manifests.filter((each) => isDeploymentOf(operator, each)) as unknown as Deployment[];
  const from = (source: string, deployment: Deployment, ...advice: string[]): Install => ({
    source,
    args: argumentsOf(deployment),
    env: variablesOf(deployment),
    namespace: deployment.metadata.namespace || request.defaultNamespace,
    notes: [...notesOn(deployment), ...advice],
  });
  const given = choose(among(request.files.map(([, manifest]) => manifest)), request);
  if (given) return from('the Deployment in the files', given);

  const [synthesized] = among(request.synthesized);
  const live = choose(await listDeployments(operator, client, request), request);
  if (live) {
    const isOutdated = synthesized && argumentsOf(synthesized).join() !== argumentsOf(live).join();
    const advice = 'dist/install has other flags than the cluster. To plan with those, add -f dist/install.';
    return from(
      `the Deployment ${live.metadata.namespace}/${operator}`,
      live,
      ...(isOutdated ? [advice] : []),
    );
  }
  if (synthesized) return from('dist/install', synthesized);
  const advice = `No Deployment of ${operator} was found. If it runs with flags, give --operator-namespace, or put them after "--".`;
  const notes = request.flags.length > 0 ? [] : [advice];
  return { source: 'the command line', args: [], env: [], namespace: request.defaultNamespace, notes };
}

async function listDeployments(
  operator: string,
  client: Client,
  request: PlanRequest,
): Promise<Deployment[]> {
  const { operatorNamespace, defaultNamespace } = request;
  const selection = {
    fieldSelector: `metadata.name=${operator}`,
    labelSelector: `${NAME_LABEL}=${operator}`,
  };
  const found: Deployment[] = [];
  for (const namespace of operatorNamespace ? [operatorNamespace] : [undefined, operator, defaultNamespace]) {
    try {
      for await (const { items } of client.list(kinds.Deployment, { ...selection, namespace }))
        found.push(...items);
    } catch (error) {
      if (operatorNamespace || !hasCode(error, 403)) throw error;
      continue;
    }
    if (found.length > 0 || !namespace) break;
  }
  if (operatorNamespace && found.length === 0)
    throw new SetupError(
      `There is no Deployment ${operator} in ${operatorNamespace}. Check --operator-namespace.`,
    );
  return found;
}

function choose(
  all: readonly Deployment[],
  { namespace, operatorNamespace }: PlanRequest,
): Deployment | undefined {
  const serves = (deployment: Deployment): boolean => {
    const served = argumentsOf(deployment).filter((each) => each.startsWith('--namespace='));
    return !namespace || served.length === 0 || served.includes(`--namespace=${namespace}`);
  };
  const fitting = all.filter((each) =>
    operatorNamespace ? each.metadata.namespace === operatorNamespace : serves(each),
  );
  if (fitting.length <= 1) return fitting[0] ?? all[0];
  const homes = fitting.map(({ metadata }) => metadata.namespace).join(', ');
  throw new SetupError(`The operator is installed in ${homes}. Choose one with --operator-namespace.`);
}

function argumentsOf({ metadata, spec }: Deployment): string[] {
  return expandArguments(spec?.template.spec?.containers[0]?.args ?? [], metadata.namespace);
}

function variablesOf({ spec }: Deployment): readonly Variable[] {
  return spec?.template.spec?.containers[0]?.env ?? [];
}

/** Only settings are taken over, since a variable such as NODE_OPTIONS would run a cluster's code on this machine. */
function notesOn(deployment: Deployment): string[] {
  const unset = variablesOf(deployment)
    .map(({ name }) => name)
    .filter(
      (name) => name !== NAMESPACE_VARIABLE && !isSettingVariable(name) && process.env[name] === undefined,
    );
  return unset.length > 0
    ? [`The install sets ${unset.join(', ')}. Export what the controllers read of that.`]
    : [];
}
