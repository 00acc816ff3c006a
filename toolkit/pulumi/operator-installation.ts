import type * as k8s from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { App, Chart } from 'cdk8s';
import { type Controller, reconciledKindsOf } from '../define/controller.js';
import { enabledControllers, settingsOf } from '../define/operator.js';
import type { AllSettingsOf, SettingsOf } from '../install/installable.js';
import { OperatorInstall, type OperatorInstallProps } from '../install/operator-install.js';
import { declarationOf } from '../kinds/define-kind.js';
import { idOf } from '../kinds/kind.js';
import { inAllVersions } from '../kinds/versions.js';
import { inAdmissionOrder } from './admission-order.js';
import { failFast } from './fail-fast.js';
import type { EachInput, InputOptions } from './input-types.js';
import { registerInstall } from './install.js';
import { draftOf, lateValuesOf } from './late-values.js';
import { FORCE, type Manifest, register } from './register.js';
import type { PlainProps } from './slots.js';
import { registerUntilReady } from './until-ready.js';

export const OPERATOR_INSTALLATION = 'cdk8s-tictactoe:index:OperatorInstallation';

/** The arguments of `OperatorInstallation` as plain values: the props of `OperatorInstall`, and these. */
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

/** What `OperatorInstallation` takes: those arguments, of which some may be outputs or secrets. */
export interface OperatorInstallationInputs<C extends Controller = Controller>
  extends Omit<OperatorInstallationArgs<C>, keyof InputOptions | 'settings'>, InputOptions {
  /**
   * The settings that its controllers declare. One that is declared secret, or whose value is secret in Pulumi,
   * reaches the operator from a Secret that the component makes.
   */
  readonly settings?: SettingsOf<C> | (EachInput<SettingsOf<C>> & Partial<EachInput<AllSettingsOf<C>>>);
}

/**
 * Deploys any operator with Pulumi: all that `OperatorInstall` synthesizes, as one resource an object. A bad
 * argument throws before any resource is registered, and a bad output fails the update once it is known.
 * `destroy` keeps the CRDs and the Namespace.
 */
export class OperatorInstallation<C extends Controller = Controller> extends pulumi.ComponentResource {
  /** Where the operator runs. */
  readonly namespace: string;

  constructor(name: string, args: OperatorInstallationInputs<C>, options?: pulumi.ComponentResourceOptions) {
    const { objects, retainedProvider, ...props } = args;
    const schemas = failFast(() => settingsOf(props.operator.controllers));
    const synthesis = failFast(() => synthesize(draftOf(props, schemas), objects));
    super(OPERATOR_INSTALLATION, name, {}, options);
    this.namespace = synthesis.namespace;

    const dependsOn = registerInstall({
      parent: this,
      prefix: name,
      manifests: synthesis.install,
      late: lateValuesOf(props, schemas, (plain) => synthesize(plain).install),
      objectOptions: props,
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

/** The objects of an install, with a stand-in for each input. */
export function draftInstall(props: OperatorInstallationInputs): Manifest[] {
  return synthesize(draftOf(props, settingsOf(props.operator.controllers))).install;
}

function synthesize(
  props: PlainProps,
  addObjects?: OperatorInstallationArgs['objects'],
): { namespace: string; install: Manifest[]; objects: Manifest[] } {
  const app = new App();
  const install = new Chart(app, 'install');
  const { namespace } = new OperatorInstall(install, 'operator', props as OperatorInstallProps);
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
