// Turns what a controller lists, as plain objects or constructs, into children.
import { ApiObject, App, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { View } from '../cache/cluster.js';
import type { Context } from '../define/context.js';
import { invalidChild, undeclared } from '../define/errors.js';
import { type Kind, type ManifestOf, idOf } from '../kinds/kind.js';
import type { KubeObject, ObjectName } from '../kinds/resource.js';
import { type Child, type Owner, childId, isSecret } from './child.js';
import { optionsOf, withOptions } from './options.js';
import { labelsUnder, withPodPolicy } from './policy.js';

export type Listing = Parameters<Context<Kind, Kind, Kind, never>['apply']>[0];

type Manifest = ManifestOf<Kind> & { readonly stringData?: object; readonly data?: object };

/** Throws if a child is of an undeclared kind, is out of reach, or is listed twice. */
export function childrenFrom(listing: Listing, owner: Owner): Child[] {
  const manifests = typeof listing === 'function' ? synthesize(listing, owner) : listing;
  const isList: boolean = Array.isArray(manifests);
  if (!isList)
    throw invalidChild('apply takes a list of children, or a function that adds constructs to a chart.');
  const children = manifests.filter((manifest) => !!manifest).map((manifest) => childFrom(manifest, owner));
  const seen = new Set<string>();
  const twice = children.find(({ id }) => seen.size === seen.add(id).size);
  if (!twice) return children;
  throw invalidChild(
    `The ${twice.view.kind.kind} ${twice.name.name} is listed twice. Give each child its own name.`,
  );
}

export function childFrom(manifest: Manifest, owner: Owner): Child {
  const { object, owns, marks, policy } = owner;
  const view = viewOf(manifest, owns);
  const name = nameFor(manifest, view.kind, object);
  const [policyLabels, ourLabels] = [labelsUnder(policy, object), marks.labelsFor(object)];
  const relabel = (labels: object | undefined): Record<string, string> => ({
    ...policyLabels,
    ...labels,
    ...ourLabels,
  });
  const own = isSecret(view) ? inStoredForm(manifest) : manifest;
  const content = Object.fromEntries(
    Object.entries(withPodPolicy(own, idOf(view.kind), policy, relabel)).filter(isContent),
  );
  const options = optionsOf(manifest);
  const labels = relabel(manifest.metadata.labels);
  // The annotation tells people why it has no owner reference, and makes a change of the option a new manifest.
  const annotations = options.retain
    ? { ...manifest.metadata.annotations, [marks.retainedAnnotation]: 'true' }
    : manifest.metadata.annotations;
  const after = (options.after ?? []).flatMap((other) => (other ? idOfListed(other, owner) : []));
  return { view, name, id: childId(view, name), labels, annotations, content, own, options, after };
}

/** Whether the controller has said what any of these children waits for, if only nothing. */
export const statesOrder = (children: readonly Child[]): boolean =>
  children.some(({ options }) => 'after' in options);

function idOfListed(listed: Manifest | Construct, { owns, object }: Owner): string {
  const manifest = Construct.isConstruct(listed) ? (ApiObject.of(listed).toJson() as Manifest) : listed;
  const view = viewOf(manifest, owns);
  return childId(view, nameFor(manifest, view.kind, object));
}

const NOT_CONTENT = ['apiVersion', 'kind', 'metadata', 'status'];

const isContent = ([field, value]: [string, unknown]): boolean =>
  value !== undefined && !NOT_CONTENT.includes(field);

/** cdk8s derives names and selectors from a construct's path, so the path has to tell the owners apart. */
function synthesize(
  addConstructs: (chart: Chart) => void,
  { kind, object: { metadata } }: Owner,
): Manifest[] {
  const scope = new Construct(new App(), kind.kind.toLowerCase());
  const chart = new Chart(scope, metadata.name, { namespace: metadata.namespace || undefined });
  const result: unknown = addConstructs(chart);
  if (result instanceof Promise) {
    result.catch(() => undefined);
    throw invalidChild(
      'The function that adds constructs cannot be async. Await what it needs before calling apply.',
    );
  }
  const constructs = chart.node.findAll().filter((each) => ApiObject.isApiObject(each));
  return (chart.toJson() as Manifest[]).map((manifest) => {
    const { name, namespace } = manifest.metadata ?? {};
    const construct = constructs.find(
      (each) => each.kind === manifest.kind && each.name === name && each.metadata.namespace === namespace,
    );
    return withOptions(manifest, optionsOf(construct));
  });
}

function viewOf(manifest: Manifest, owns: readonly View[]): View {
  if (typeof manifest.kind !== 'string')
    throw invalidChild('A child has no kind. Await a promise, and spread a list, before listing it.');
  const matches = owns.filter(
    ({ kind }) => kind.kind === manifest.kind && (manifest.apiVersion ?? kind.apiVersion) === kind.apiVersion,
  );
  if (!matches[0]) throw undeclared(manifest, 'owns');
  if (matches.length > 1)
    throw invalidChild(`The controller owns two kinds named ${manifest.kind}. Give the child an apiVersion.`);
  return matches[0];
}

function nameFor({ metadata, kind }: Manifest, { scope }: Kind, owner: KubeObject): ObjectName {
  const home = owner.metadata.namespace;
  const { name, namespace = home } = metadata ?? {};
  if (!name) throw invalidChild(`A child ${kind} has no metadata.name. Give it one.`);
  if (scope === 'Cluster') return { name, namespace: '' };
  if (!namespace)
    throw invalidChild(`The ${kind} ${name} has no namespace, and neither has its owner. Give it one.`);
  if (home && namespace !== home) {
    throw invalidChild(
      `The ${kind} ${name} cannot be in ${namespace}. Kubernetes lets an object in ${home} own others only there.`,
    );
  }
  return { name, namespace };
}

/** The server moves `stringData` to `data` and leaves us owning the former, which would hide any drift. */
export function inStoredForm(secret: Manifest): Manifest {
  // Checked here, because the server's refusal and Node's error would both quote the value.
  const refuse = (field: string, form: string): never => {
    throw invalidChild(`${field} of the Secret ${secret.metadata.name} is not a string. Give it as ${form}.`);
  };
  for (const [key, value] of Object.entries(secret.data ?? {}))
    if (typeof (value ?? '') !== 'string') refuse(`data.${key}`, 'base64');
  if (!secret.stringData) return secret;
  const encoded = Object.entries(secret.stringData).map(([key, text]): [string, string] => [
    key,
    typeof text === 'string' || text instanceof Uint8Array
      ? Buffer.from(text).toString('base64')
      : refuse(`stringData.${key}`, 'text'),
  ]);
  return { ...secret, stringData: undefined, data: { ...secret.data, ...Object.fromEntries(encoded) } };
}
