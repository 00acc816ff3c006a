// What an operator remembers about owners between passes. There is one for all its controllers, since the owner
// that a child once had, or that has the name which it needs, may be of another controller's kind.
import type { Cluster, View } from '../../cache/cluster.js';
import type { LiveCluster } from '../../cache/live-cluster.js';
import { Marks } from '../../children/marks.js';
import type { Waiter } from '../../children/room.js';
import { StaleView } from '../../client/errors.js';
import { type Kind, groupOf } from '../../kinds/kind.js';
import { type KubeObject, controllerOf, nameOf } from '../../kinds/resource.js';
import { hasStatus } from '../conditions.js';

export interface WaitingOwner extends Waiter {
  readonly view: View;
  readonly object: KubeObject;
}

const uidOf = ({ metadata }: KubeObject): string => metadata.uid;

export class Owners {
  readonly marks: Marks;
  /** By uid, the owners whose last pass could not write a child. */
  readonly waiting = new Map<string, WaitingOwner>();
  /** By uid, the state of each child that even our own apply leaves looking drifted. It is not applied again. */
  readonly unsettled = new Map<string, string>();
  /** By its owner's uid, the Secret and key of each generated value, so that its loss can be told from a first use. */
  readonly generated = new Map<string, readonly string[]>();
  /** By uid, the owners whose last pass found a field of a target to be another's, and the two field managers. */
  readonly clashes = new Map<string, { manager: string; rival: string; target: string }>();

  private readonly views: View[] = [];
  private readonly childViews = new Set<View>();
  /** The uids of owners that have had a pass which their status does not show yet. */
  private readonly begun = new Set<string>();

  constructor(
    operatorName: string,
    private readonly live: LiveCluster,
  ) {
    this.marks = new Marks(operatorName);
  }

  /** Call it before the watches start, for the view of each kind that can have children. */
  register(view: View): void {
    const cache = this.live.cacheOf(view);
    this.views.push(view);
    cache.onChange((before, after) => {
      if (!before) return;
      if (!after || hasStatus(after)) this.begun.delete(uidOf(before));
      if (!after)
        for (const memory of [this.waiting, this.generated, this.clashes]) memory.delete(uidOf(before));
    });
  }

  /** The view holds only what carries our label, never every Secret or Pod in the cluster. */
  openChildren(kind: Kind, annotations: readonly string[]): View {
    const { hashAnnotation, generatedAnnotation } = this.marks;
    const view = this.live.open({ kind, role: 'child' }, [
      hashAnnotation,
      generatedAnnotation,
      ...annotations,
    ]);
    if (!this.childViews.has(view)) {
      const cache = this.live.cacheOf(view);
      this.childViews.add(view);
      cache.onChange((before, after) => before && !after && this.unsettled.delete(uidOf(before)));
    }
    return view;
  }

  /** The objects of this view that the child's label names, which is one at most. */
  of(cluster: Cluster, view: View, { metadata }: KubeObject): KubeObject[] {
    return cluster.find(view, uidOf, metadata.labels?.[this.marks.ownerLabel] ?? '', metadata.namespace);
  }

  /** The owner that a field manager names, or its absence. Undefined if this process cannot tell. */
  named(
    cluster: Cluster,
    { kind, path }: { kind: string; path: string },
  ): { owner?: KubeObject } | undefined {
    const [view, second] = this.views.filter((each) => each.kind.kind === kind);
    // A name that was too long ends in a digest.
    if (!view || second || path.includes('~')) return undefined;
    const name = nameOf(path.includes('/') ? path : `/${path}`);
    // Another install may serve that namespace.
    return cluster.refusalIn(view, name.namespace) ? undefined : { owner: cluster.get(view, name) };
  }

  /** True at most once for an owner, and only if no pass can have made a child for it before. */
  begin(kind: Kind, owner: KubeObject): boolean {
    if (!kind.hasConditions || hasStatus(owner) || this.begun.has(uidOf(owner))) return false;
    this.begun.add(uidOf(owner));
    return true;
  }

  /** Whether we made it for an owner that no longer exists, as with an orphan or one from a backup. */
  async isAbandoned(cluster: Cluster, child: KubeObject): Promise<boolean> {
    const { name, namespace } = child.metadata;
    if (!this.marks.madeFor(child) || this.views.some((view) => this.of(cluster, view, child).length > 0))
      return false;
    const reference = controllerOf(child);
    if (!reference) {
      if (this.views.every((view) => cluster.isCurrent(view, namespace))) return true;
      throw new StaleView(`Cannot tell yet whether the former owner of ${name} still exists.`);
    }
    const view = this.views.find(
      ({ kind }) => kind.kind === reference.kind && groupOf(kind) === groupOf(reference),
    );
    if (!view) return false;
    const home = view.kind.scope === 'Cluster' ? '' : namespace;
    const owner = await cluster.fetch(view, { name: reference.name, namespace: home });
    return owner?.metadata.uid !== reference.uid;
  }
}
