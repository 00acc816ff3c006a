// Finds the operator's Deployment. Its flags decide much of what a pass writes, such as labels and images.
import type { Client } from '../client/client.js';
import { SetupError, hasCode } from '../client/errors.js';
import { expandArguments } from '../install/arguments.js';
import { NAMESPACE_VARIABLE, NAME_LABEL } from '../install/plan.js';
import { kinds } from '../kinds/built-in.js';
import type { Fields } from '../kinds/json.js';
import type { ObjectOf } from '../kinds/kind.js';
import type { PlanRequest } from './protocol.js';

type Deployment = ObjectOf<typeof kinds.Deployment>;

export interface Install {
  /** Completes "with the flags of ...". */
  readonly source: string;
  readonly args: readonly string[];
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
  const given = choose(among(request.files.map(([, manifest]) => manifest)), request);
  if (given)
    return { source: 'the Deployment in the files', args: argumentsOf(given), notes: notesOn(given) };

  const [synthesized] = among(request.synthesized);
  const live = choose(await listDeployments(operator, client, request), request);
  if (live) {
    const isOutdated = synthesized && argumentsOf(synthesized).join() !== argumentsOf(live).join();
    const advice = 'dist/install has other flags than the cluster. To plan with those, add -f dist/install.';
    const notes = [...notesOn(live), ...(isOutdated ? [advice] : [])];
    return {
      source: `the Deployment ${live.metadata.namespace}/${operator}`,
      args: argumentsOf(live),
      notes,
    };
  }
  if (synthesized)
    return { source: 'dist/install', args: argumentsOf(synthesized), notes: notesOn(synthesized) };
  const advice = `No Deployment of ${operator} was found. If it runs with flags, give --operator-namespace, or put them after "--".`;
  return { source: 'the command line', args: [], notes: request.flags.length > 0 ? [] : [advice] };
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

/** They are not taken over, since a variable such as NODE_OPTIONS would run a cluster's code on this machine. */
function notesOn({ spec }: Deployment): string[] {
  const unset = (spec?.template.spec?.containers[0]?.env ?? [])
    .map(({ name }) => name)
    .filter((name) => name !== NAMESPACE_VARIABLE && process.env[name] === undefined);
  return unset.length > 0
    ? [`The install sets ${unset.join(', ')}. Export what the controllers read of that.`]
    : [];
}
