// All that `cdk8s synth` writes for an operator's project.
import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { chartFiles } from '../helm/chart.js';
import type { AnyController } from '../install/installable.js';
import { OperatorCrds } from '../install/operator-crds.js';
import { OperatorInstall, type OperatorInstallProps } from '../install/operator-install.js';
import { type Environment, type Project, checkProps, overlay } from '../install/project.js';
import { NAMESPACE_RULE, isNamespaceName } from '../kinds/names.js';
import { writeFolder, writeManifestFolder } from './folders.js';
import { writeArgoCdHealthChecks, writePipeline } from './gitops.js';
import type { Repository } from './repository.js';

/** What `writeDist` takes. */
export interface DistOptions<C extends AnyController = AnyController> extends Project<C> {
  /** Adds sample objects to a chart. `npm start` applies them. */
  readonly samples?: (chart: Chart) => void;

  /**
   * Where the output is committed.
   *
   * @default - no objects for Flux and Argo CD
   */
  readonly repository?: Repository;

  /**
   * Whether to write the Helm chart.
   *
   * @default true
   */
  readonly chart?: boolean;
}

const TAKEN = ['install', 'samples', 'chart'];

/**
 * Writes `install`, `samples`, the Helm chart `chart` and a folder for each environment to cdk8s's output folder, which
 * is `dist` unless you name another. Throws if a prop could not work, or if the bundle is too large for Helm.
 */
export function writeDist<C extends AnyController>(options: DistOptions<C>): void {
  const { install, environments = {}, samples, repository, chart = true } = options;
  const outdir = process.env.CDK8S_OUTDIR ?? 'dist';
  checkProps(options);
  const bad = Object.keys(environments).find((name) => TAKEN.includes(name) || !isNamespaceName(name));
  if (bad !== undefined) {
    const advice = TAKEN.includes(bad)
      ? `${join(outdir, bad)} holds something else, so choose another.`
      : NAMESPACE_RULE;
    throw new Error(`${JSON.stringify(bad)} cannot name an environment. ${advice}`);
  }

  writeInstall(join(outdir, 'install'), install, Object.keys(environments).length > 0);
  if (samples) synthesize(join(outdir, 'samples'), 'samples', samples);
  if (chart) writeFolder(join(outdir, 'chart'), chartFiles(install));
  for (const [name, environment] of Object.entries(environments))
    writeEnvironment(outdir, name, overlay(install, environment), repository);
  if (repository) {
    const { operator } = install;
    writeArgoCdHealthChecks(outdir, new OperatorCrds(new Chart(new App(), 'crds'), 'crds', { operator }));
  }
}

function writeInstall<C extends AnyController>(
  folder: string,
  install: OperatorInstallProps<C>,
  hasEnvironments: boolean,
): void {
  try {
    synthesize(folder, 'operator', (scope) => new OperatorInstall(scope, 'operator', install));
  } catch (cause) {
    if (!hasEnvironments) throw cause;
    throw new Error(
      `${(cause as Error).message} The install has to work by itself, whatever the environments set.`,
      { cause },
    );
  }
}

function synthesize(outdir: string, id: string, add: (chart: Chart) => unknown): void {
  const app = new App({ outdir });
  add(new Chart(app, id));
  app.synth();
}

function writeEnvironment<C extends AnyController>(
  outdir: string,
  environment: string,
  { objects, ...props }: OperatorInstallProps<C> & Pick<Environment<C>, 'objects'>,
  repository: Repository | undefined,
): void {
  const write = <T>(stage: string, add: (chart: Chart) => T, namespace?: string): T => {
    const chart = new Chart(new App(), environment, { namespace });
    const added = add(chart);
    writeManifestFolder(join(outdir, environment, stage), chart);
    return added;
  };
  const { operator, labels, customize, webhookCertificate, watchNamespaces, crds = true } = props;
  const { namespace } = write(
    'operator',
    (chart) => new OperatorInstall(chart, 'operator', { ...props, crds: false }),
  );
  // Each environment has its own copy, since a conversion webhook names the operator's namespace.
  const crdProps = { operator, labels, customize, webhookCertificate, operatorNamespace: namespace };
  if (crds) write('crds', (chart) => new OperatorCrds(chart, 'crds', crdProps));
  if (objects) write('objects', objects, watchNamespaces?.[0] ?? namespace);
  if (!repository) return;
  writePipeline(outdir, {
    repository,
    product: operator.name,
    environment,
    namespace,
    crds: crds ? `${environment}/crds` : undefined,
    stages: { operator: `${environment}/operator`, ...(objects && { objects: `${environment}/objects` }) },
  });
}
