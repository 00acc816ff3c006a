// The little that the runtime needs to know about any Kubernetes object, and where it lives in the API.

/** The label that names the tool which keeps an object. */
export const MANAGED_BY = 'app.kubernetes.io/managed-by';

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
  readonly blockOwnerDeletion?: boolean;
}

export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

interface ObjectMeta extends ObjectName {
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation?: number;
  readonly creationTimestamp: string;
  readonly deletionTimestamp?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly ownerReferences?: readonly OwnerReference[];
  readonly finalizers?: readonly string[];
}

/** An object as the API server returns it. */
export interface KubeObject {
  readonly metadata: ObjectMeta;
}

/** Where the API serves a kind, whose stored objects have the type `T`. */
export interface Resource<T extends KubeObject = KubeObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** Never set. It only carries `T`. */
  readonly type?: T;
}

/** Identifies an object within its kind: `<namespace>/<name>`. */
export type Key = string;

export function keyOf({ namespace = '', name }: ObjectName): Key {
  return `${namespace}/${name}`;
}

export function namespaceOf(key: Key): string {
  return key.slice(0, key.indexOf('/'));
}

export function nameOf(key: Key): ObjectName {
  const [namespace = '', name = ''] = key.split('/');
  return { namespace, name };
}

export function isTerminating({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

export function referenceTo({ apiVersion, kind }: Resource, { metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid };
}

export function controllerReferenceTo(resource: Resource, owner: KubeObject): OwnerReference {
  return { ...referenceTo(resource, owner), controller: true, blockOwnerDeletion: true };
}

/** Without a namespace, the path that spans all of them, which is also that of a cluster-scoped kind. */
export function collectionPath({ apiVersion, plural }: Resource, namespace?: string): string {
  const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  return `${root}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
}

export function objectPath(resource: Resource, { namespace, name }: ObjectName): string {
  return `${collectionPath(resource, namespace)}/${encodeURIComponent(name)}`;
}

export const CRDS: Resource = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
};

export function webhookConfigurations(type: 'Mutating' | 'Validating'): Resource {
  const kind = `${type}WebhookConfiguration`;
  return { apiVersion: 'admissionregistration.k8s.io/v1', kind, plural: `${kind.toLowerCase()}s` };
}
