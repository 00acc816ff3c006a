// `ctx.get` and `ctx.select`, for every kind of controller: what its declaration opens, and how far a pass may reach.
import type { View } from '../cache/cluster.js';
import type { LiveCluster } from '../cache/live-cluster.js';
import { type ReadingOptions, type Selector, expanded } from '../define/access.js';
import type { Reference } from '../define/context.js';
import { TerminalError, outOfReach, undeclared } from '../define/errors.js';
import { kinds } from '../kinds/built-in.js';
import { copyOf } from '../kinds/json.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { problemWithSelector } from '../kinds/label-selector.js';
import { type KubeObject, type ObjectName, namespaceOf } from '../kinds/resource.js';
import type { Controller } from './controller.js';
import type { Pass } from './pass.js';

/** What asks for objects: a pass, or an admission review. */
export type Lookup = Pick<Pass, 'key' | 'get' | 'select'>;

/** A declared kind, with the view that serves it. */
export interface Opened {
  readonly view: View;
  readonly allNamespaces: boolean;
}

/** A cluster has many of these, each with up to 1 MiB of data. */
const KINDS_WITH_DATA = [kinds.Secret, kinds.ConfigMap].map(idOf);

/** Two declarations of one kind are the same kind. */
export const isOf =
  (kind: Kind) =>
  (view: View): boolean =>
    view.kind === kind || idOf(view.kind) === idOf(kind);

export class Reading {
  readonly views: readonly View[];

  private readonly reads: readonly Opened[];
  private readonly selects: readonly Opened[];
  private readonly annotations: readonly string[];

  constructor(
    { reads, selects, annotations = [] }: ReadingOptions & { annotations?: readonly string[] },
    cluster: Pick<LiveCluster, 'open'>,
    controller: Pick<Controller, 'watchReads'>,
  ) {
    this.annotations = annotations;
    this.reads = expanded(reads).flatMap(({ kind, names = [undefined], allNamespaces = true }) =>
      names.map((onlyName) => ({
        view: cluster.open({ kind, role: 'read', onlyName }, annotations),
        allNamespaces,
      })),
    );
    this.selects = expanded(selects).map(({ kind, labels, allNamespaces = false }) => {
      const role = KINDS_WITH_DATA.includes(idOf(kind)) ? 'read' : 'selected';
      return { view: cluster.open({ kind, role, labels }, annotations), allNamespaces };
    });
    this.views = [...new Set([...this.reads, ...this.selects].map(({ view }) => view))];
    for (const view of this.views) controller.watchReads(view);
  }

  async get(pass: Lookup, kind: Kind, reference: Reference): Promise<KubeObject | undefined> {
    const name = resolve(pass, kind, reference);
    const declared = this.reads.filter(({ view }) => isOf(kind)(view));
    if (declared.length === 0) throw undeclared(kind, 'reads');
    const named = declared.filter(({ view: { onlyName = name.name } }) => onlyName === name.name);
    if (named.length === 0) {
      throw new Error(
        `The controller may not read the ${kind.kind} ${JSON.stringify(name.name)}. Add it to the names under "reads".`,
      );
    }
    const opened = named.find((each) => reaches(pass, each, name.namespace) || kind.scope === 'Cluster');
    if (!opened) throw outOfReach(kind, name.namespace, 'reads');
    return pass.get(opened.view, name);
  }

  async select(pass: Lookup, kind: Kind, selector: Selector<Kind> = {}): Promise<KubeObject[]> {
    const opened = this.selects.find(({ view }) => isOf(kind)(view));
    if (!opened) throw undeclared(kind, 'selects');
    const problem = this.problemWith(opened.view, selector);
    if (problem) throw new TerminalError('InvalidSelector', problem);
    const { labels, fields, namespace = opened.allNamespaces ? '' : namespaceOf(pass.key) } = selector;
    if (kind.scope === 'Namespaced' && !reaches(pass, opened, namespace))
      throw outOfReach(kind, namespace, 'selects');
    // A copy, since the query outlasts the pass and the controller may change its own.
    const query = copyOf({ namespace: kind.scope === 'Cluster' ? '' : namespace, labels, fields });
    return pass.select(opened.view, query);
  }

  /** Each of these would otherwise select nothing or everything, in silence. */
  private problemWith({ kind, role }: View, selector: Selector<Kind>): string | undefined {
    const { labels, fields = {}, namespace } = selector;
    const unknown = Object.keys(selector).find((key) => !['namespace', 'labels', 'fields'].includes(key));
    if (unknown) return `A selector has no ${JSON.stringify(unknown)}. Give it namespace, labels or fields.`;
    // Kubernetes reads a missing selector as "all" in some places and as "none" in others.
    const blank = (['labels', 'fields'] as const).find((key) => key in selector && !selector[key]);
    if (blank) return `The ${blank} to select by are missing. Give {} for all objects, or do not select.`;
    if (namespace === '' && kind.scope === 'Namespaced')
      return `The namespace in which to select a ${kind.kind} is empty. Name one, or leave it out.`;
    if (role === 'read' && Object.keys(fields).some((field) => field !== 'metadata'))
      return `A ${kind.kind} can be selected only by its metadata. Select by a label, and filter the result.`;
    const dropped = Object.keys(fields.metadata?.annotations ?? {}).find(
      (key) => !this.annotations.includes(key),
    );
    if (dropped) return `The controller selects by the annotation ${dropped}. Add it to its "annotations".`;
    return problemWithSelector(labels);
  }
}

/** The pass of a cluster-scoped object has no namespace to be kept in. */
export function reaches(
  pass: Lookup,
  { allNamespaces }: { allNamespaces?: boolean },
  namespace: string,
): boolean {
  const home = namespaceOf(pass.key);
  return !!allNamespaces || !home || namespace === home;
}

export function resolve(pass: Lookup, kind: Kind, reference: Reference): ObjectName {
  const { name, namespace = namespaceOf(pass.key) } =
    typeof reference === 'string' ? { name: reference, namespace: undefined } : reference;
  if (kind.scope === 'Cluster') return { name, namespace: '' };
  if (namespace) return { name, namespace };
  throw new TerminalError('NamespaceMissing', `Say which namespace the ${kind.kind} ${name} is in.`);
}
