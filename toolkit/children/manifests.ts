// Turns what a controller lists, as plain objects or constructs, into what is sent to the API server.
import { hash as digest } from 'node:crypto';
import { App, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { Cache } from '../cache/cache.js';
import { undeclared } from '../controller/undeclared.js';
import type { Context } from '../define/context.js';
import { TerminalError } from '../define/errors.js';
import { type Kind, type ManifestOf, idOf } from '../kinds/kind.js';
import { type KubeObject, type ObjectName, keyOf } from '../kinds/resource.js';
import type { Brood, Children } from './children.js';
import { labelsUnder, withPodPolicy } from './policy.js';

export type Listing = Parameters<Context<Kind, Kind, Kind, never>['apply']>[0];

type Manifest = ManifestOf<Kind> & { readonly stringData?: Record<string, string>; readonly data?: object };

export interface Child {
  readonly cache: Cache;
  readonly name: ObjectName;
  /** Unique among the children of all kinds. */
  readonly id: string;
  readonly labels: Readonly<Record<string, string>>;
  /** Without the hash. */
  readonly annotations: Readonly<Record<string, string>> | undefined;
  /** Everything but `apiVersion`, `kind`, `metadata` and `status`. */
  readonly content: Readonly<Record<string, unknown>>;
  readonly hash: string;
}

export const childId = ({ kind }: Cache, name: ObjectName): string => `${idOf(kind)} ${keyOf(name)}`;

/** Throws before anything is written if a child is of an undeclared kind, is out of reach, or is listed twice. */
export function childrenFrom(listing: Listing, owner: KubeObject, brood: Brood, children: Children): Child[] {
  const manifests = typeof listing === 'function' ? synthesize(listing, brood.owners.kind, owner) : listing;
  const [policyLabels, marks] = [labelsUnder(children.policy, owner), children.labelsFor(owner)];
  const relabel = (labels: object | undefined): Record<string, string> => ({
    ...policyLabels,
    ...labels,
    ...marks,
  });
  const seen = new Set<string>();
  return manifests
    .filter((manifest) => !!manifest)
    .map((manifest): Child => {
      const cache = cacheOf(manifest, brood);
      const name = nameFor(manifest, cache.kind, owner);
      const id = childId(cache, name);
      if (seen.has(id))
        throw invalid(`The ${manifest.kind} ${name.name} is listed twice. Give each child its own name.`);
      seen.add(id);
      const stored = withPodPolicy(
        inStoredForm(manifest, cache.kind),
        idOf(cache.kind),
        children.policy,
        relabel,
      );
      const content = Object.fromEntries(Object.entries(stored).filter(isContent));
      const [labels, annotations] = [relabel(manifest.metadata.labels), manifest.metadata.annotations];
      const hash = digest('sha256', JSON.stringify([content, labels, annotations]));
      return { cache, name, id, labels, annotations, content, hash };
    });
}

const NOT_CONTENT = ['apiVersion', 'kind', 'metadata', 'status'];

const isContent = ([field, value]: [string, unknown]): boolean =>
  value !== undefined && !NOT_CONTENT.includes(field);

/** cdk8s derives names and selectors from a construct's path, so the path has to tell the owners apart. */
function synthesize(addConstructs: (chart: Chart) => void, kind: Kind, { metadata }: KubeObject): Manifest[] {
  const scope = new Construct(new App(), kind.kind.toLowerCase());
  const chart = new Chart(scope, metadata.name, { namespace: metadata.namespace || undefined });
  const result: unknown = addConstructs(chart);
  if (result instanceof Promise) {
    result.catch(() => undefined);
    throw invalid(
      'The function that adds constructs cannot be async. Await what it needs before calling apply.',
    );
  }
  return chart.toJson() as Manifest[];
}

function cacheOf(manifest: Manifest, { owned }: Brood): Cache {
  const matches = owned.filter(
    ({ kind }) => kind.kind === manifest.kind && (manifest.apiVersion ?? kind.apiVersion) === kind.apiVersion,
  );
  if (!matches[0]) throw undeclared(manifest, 'owns');
  if (matches.length > 1)
    throw invalid(`The controller owns two kinds named ${manifest.kind}. Give the child an apiVersion.`);
  return matches[0];
}

function nameFor({ metadata, kind }: Manifest, { scope }: Kind, owner: KubeObject): ObjectName {
  const home = owner.metadata.namespace;
  const { name, namespace = home } = metadata ?? {};
  if (!name) throw invalid(`A child ${kind} has no metadata.name. Give it one.`);
  if (scope === 'Cluster') return { name, namespace: '' };
  if (!namespace)
    throw invalid(`The ${kind} ${name} has no namespace, and neither has its owner. Give it one.`);
  if (home && namespace !== home) {
    throw invalid(
      `The ${kind} ${name} cannot be in ${namespace}. Kubernetes lets an object in ${home} own others only there.`,
    );
  }
  return { name, namespace };
}

/** The server moves `stringData` to `data` and leaves us owning the former, which would hide any drift. */
function inStoredForm(manifest: Manifest, kind: Kind): Manifest {
  if (idOf(kind) !== 'v1/Secret' || !manifest.stringData) return manifest;
  const encoded = Object.entries(manifest.stringData).map(([key, text]) => [
    key,
    Buffer.from(text).toString('base64'),
  ]);
  return {
    ...manifest,
    stringData: undefined,
    data: { ...manifest.data, ...Object.fromEntries(encoded) } as object,
  };
}

const invalid = (message: string): TerminalError => new TerminalError('InvalidChild', message);
