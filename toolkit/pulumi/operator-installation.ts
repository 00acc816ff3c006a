import type * as k8s from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { App, Chart } from 'cdk8s';
import { type Controller, reconciledKindsOf } from '../define/controller.js';
import { enabledControllers } from '../define/operator.js';
import { OperatorInstall, type OperatorInstallProps } from '../install/operator-install.js';
import { declarationOf } from '../kinds/define-kind.js';
import { idOf } from '../kinds/kind.js';
import { inAllVersions } from '../kinds/versions.js';
import { inAdmissionOrder } from './admission-order.js';
import { failFast } from './fail-fast.js';
import { registerInstall } from './install.js';
import { FORCE, type Manifest, register } from './register.js';
import { registerUntilReady } from './until-ready.js';

/** What `OperatorInstallation` takes: the props of `OperatorInstall`, as plain values, and these. */
export interface OperatorInstallationArgs<C extends Controller = Controller> extends OperatorInstallProps<C> {
  /**
   * Adds constructs to a chart in a namespace that the operator serves. They are created once it runs. `up` waits
   * up to two minutes for an object of the operator's own kinds to be `Ready`, and fails as soon as it is `Stalled`.
   *
   * The chart's namespace is the first of `watchNamespaces`, or else the operator's own, which admits only pods
   * that meet Pod Security `restricted`. Give an object a `metadata.namespace` to put it elsewhere.
   *
   * @default - no objects
   */
  readonly objects?: (chart: Chart) => void;

  /**
   * The provider for the CRDs and the Namespace, which `destroy` leaves in place. It needs
   * `upsertExistingObjects: true`, so that the next `up` takes them back.
   *
   * @default - a copy of the provider of the other resources, with that setting
   */
  readonly retainedProvider?: k8s.Provider;
}

/**
 * Deploys any operator with Pulumi: all that `OperatorInstall` synthesizes, as one resource an object. A bad
 * argument throws before any resource is registered. `destroy` keeps the CRDs and the Namespace.
 */
export class OperatorInstallation<C extends Controller = Controller> extends pulumi.ComponentResource {
  /** Where the operator runs. */
  readonly namespace: string;

  constructor(name: string, args: OperatorInstallationArgs<C>, options?: pulumi.ComponentResourceOptions) {
    const { objects, retainedProvider, ...props } = args;
    const synthesis = failFast(() => synthesize(props, objects));
    super('cdk8s-tictactoe:index:OperatorInstallation', name, {}, options);
    this.namespace = synthesis.namespace;

    const dependsOn = registerInstall({
      parent: this,
      prefix: name,
      manifests: synthesis.install,
      retainedProvider,
    });
    const controllers = enabledControllers(props.operator, props.enable ?? []);
    // An object that waits takes up one of Pulumi's parallel slots, so what it may be waiting for goes first.
    const waits = (manifest: Manifest): boolean => reportsReady(controllers, manifest);
    const sorted = synthesis.objects.toSorted((a, b) => Number(waits(a)) - Number(waits(b)));
    // A finalizer may need a Secret or a ConfigMap, so `destroy` has to delete those later. Other kinds are left
    // out, since a Deployment, say, may not start before the operator's object exists.
    const settings: pulumi.Resource[] = [];
    const verdicts = inAdmissionOrder(sorted, controllers, (manifest) => {
      if (waits(manifest))
        return registerUntilReady(name, manifest, { parent: this, dependsOn: [...dependsOn, ...settings] });
      const resource = register(name, manifest, FORCE, { parent: this, dependsOn });
      if (manifest.apiVersion === 'v1' && ['Secret', 'ConfigMap'].includes(manifest.kind))
        settings.push(resource);
      return pulumi.output(resource);
    });
    this.registerOutputs({ namespace: pulumi.all(verdicts).apply(() => this.namespace) });
  }
}

function synthesize<C extends Controller>(
  props: OperatorInstallProps<C>,
  addObjects: OperatorInstallationArgs['objects'],
): { namespace: string; install: Manifest[]; objects: Manifest[] } {
  const app = new App();
  const install = new Chart(app, 'install');
  const { namespace } = new OperatorInstall(install, 'operator', props);
  const objects = new Chart(app, 'objects', { namespace: props.watchNamespaces?.[0] ?? namespace });
  addObjects?.(objects);
  return { namespace, install: install.toJson() as Manifest[], objects: objects.toJson() as Manifest[] };
}

/** Only a kind from `defineKind` is sure to have the conditions. */
function reportsReady(controllers: readonly Controller[], manifest: Manifest): boolean {
  return controllers
    .flatMap(reconciledKindsOf)
    .flatMap(inAllVersions)
    .some((kind) => declarationOf(kind) && idOf(kind) === idOf(manifest));
}
