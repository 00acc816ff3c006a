// Turns one synthesized object into one Pulumi resource, so that a preview names exactly what will change.
import * as k8s from '@pulumi/kubernetes';
import type * as pulumi from '@pulumi/pulumi';
import type { Manifest } from '../install/manifest.js';

export type { Manifest };

type Annotations = Readonly<Record<string, string>>;

type ResourceClass = new (
  name: string,
  args: Pick<Manifest, 'apiVersion' | 'kind'>,
  options: pulumi.CustomResourceOptions,
) => pulumi.CustomResource;

type Catalogue = Partial<Record<string, Partial<Record<string, Partial<Record<string, ResourceClass>>>>>>;

/** The program wins over a change by hand, such as `kubectl scale`. Otherwise `up` fails with a field conflict. */
export const FORCE: Annotations = { 'pulumi.com/patchForce': 'true' };

export const ESTABLISHED = 'condition=Established';

export const UNTIL_ESTABLISHED: Annotations = { 'pulumi.com/waitFor': ESTABLISHED };

/** Part of the URN in users' state. Changing it would replace the object. */
export function resourceName(prefix: string, { metadata }: Manifest): string {
  return [prefix, metadata.namespace, metadata.name].filter(Boolean).join('/');
}

/**
 * @param annotations instructions for the provider. The object's own annotations override them.
 * @param final what to apply in place of the manifest, which then gives only the type and the name.
 */
export function register(
  prefix: string,
  manifest: Manifest,
  annotations: Annotations,
  options: pulumi.CustomResourceOptions,
  final?: Promise<Manifest>,
): pulumi.CustomResource {
  const annotated = ({ metadata, ...rest }: Manifest): Manifest => ({
    ...rest,
    metadata: { ...metadata, annotations: { ...annotations, ...metadata.annotations } },
  });
  const Class = builtInClass(manifest) ?? k8s.apiextensions.CustomResource;
  const args = final ? fieldsOf(manifest, final.then(annotated)) : annotated(manifest);
  return new Class(resourceName(prefix, manifest), args, options);
}

/** Promises and not outputs, since an output is unknown or secret as a whole if any part of it is. */
function fieldsOf(
  { apiVersion, kind, ...fields }: Manifest,
  final: Promise<Manifest>,
): Pick<Manifest, 'apiVersion' | 'kind'> {
  const promised = Object.keys(fields).map((key) => [key, final.then((all) => all[key as keyof Manifest])]);
  return { ...(Object.fromEntries(promised) as object), apiVersion, kind };
}

/** The provider takes a built-in kind only through its own class, which the SDK files by the group's first word. */
function builtInClass({ apiVersion, kind }: Manifest): ResourceClass | undefined {
  const [version = '', group = 'core'] = apiVersion.split('/').reverse();
  const [, module] = /^([a-z]+)(?:(?:\.authorization|\.apiserver)?\.k8s\.io)?$/.exec(group) ?? [];
  return module ? (k8s as unknown as Catalogue)[module]?.[version]?.[kind] : undefined;
}
