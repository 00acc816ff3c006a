// What a running controller can tell of one object, beyond what the cluster shows.
import type { Query } from '../cache/query.js';
import { resourceOf } from '../kinds/kind.js';
import { selectorText } from '../kinds/label-selector.js';
import { type Key, type ObjectName, keyOf } from '../kinds/resource.js';
import { differencesOf, pathText } from '../kinds/differences.js';
import type { Controller } from './controller.js';
import type { PassSummary, Subject } from './history.js';

export interface Explanation {
  readonly controller: string;
  /** The name in its children's labels. */
  readonly identity: string;
  /** By `resourceOf`, the kinds that it owns or observes. */
  readonly childKinds: readonly string[];
  /** Set for a group, whose members' kind this is, by `resourceOf`. */
  readonly members?: { readonly resource: string; readonly names: readonly string[] };
  /** The first few, out of `readCount`. */
  readonly reads: readonly ReadSummary[];
  readonly readCount: number;
  /** Set while a pass is running, which is not among `passes` yet. */
  readonly runningMs?: number;
  /** The oldest first. */
  readonly passes: readonly PassSummary[];
}

/** One object, or with a `selector` all that match. */
export interface ReadSummary extends Omit<Subject, 'name'> {
  readonly name?: string;
  readonly selector?: string;
  readonly isPatched?: boolean;
  readonly found: number;
}

const MAX = { reads: 40, members: 100 };

/** Undefined unless the controller reconciles this object, by itself or in a group. */
export function explanationOf(
  controller: Controller,
  resource: string,
  name: ObjectName,
): Explanation | undefined {
  const { host, watched, heads } = controller;
  const reconciled = watched.filter(({ isReconciled }) => isReconciled);
  const asked = reconciled.find(({ view }) => resourceOf(view.kind) === resource);
  const object =
    asked && !host.cluster.refusalIn(asked.view, name.namespace) && host.cluster.get(asked.view, name);
  const [key] = object ? asked.keysOf(object) : [];
  if (key === undefined) return undefined;

  const group = asked?.view === heads ? reconciled.find(({ view }) => view !== heads) : undefined;
  const reads = readsOf(controller, key);
  return {
    controller: controller.name,
    identity: host.name,
    childKinds: watched.filter(({ view }) => view.role === 'child').map(({ view }) => resourceOf(view.kind)),
    members: group && {
      resource: resourceOf(group.view.kind),
      names: host.cluster
        .select(group.view, { namespace: name.namespace })
        .filter((member) => [...group.keysOf(member)].includes(keyOf(name)))
        .slice(0, MAX.members)
        .map(({ metadata }) => metadata.name),
    },
    reads: reads.slice(0, MAX.reads),
    readCount: reads.length,
    runningMs: controller.runningMs(key),
    passes: controller.history.of(key),
  };
}

function readsOf({ readers, host: { cluster } }: Controller, key: Key): ReadSummary[] {
  return [...readers].flatMap(([view, ofView]) =>
    ofView.readBy(key).map((read) => {
      const isVisible = cluster.isInstalled(view) && !cluster.refusalIn(view, read.namespace);
      const common = {
        kind: view.kind.kind,
        namespace: read.namespace,
        isPatched: view.role === 'patched' || undefined,
      };
      if ('name' in read)
        return { ...common, name: read.name, found: Number(isVisible && !!cluster.get(view, read)) };
      return { ...common, selector: textOf(read), found: cluster.select(view, read).length };
    }),
  );
}

/** It names the fields without their values, which may have come from a Secret. */
function textOf({ labels, fields }: Query): string {
  const paths = [...differencesOf(undefined, fields)].map(({ path }) => pathText(path));
  return [selectorText(labels) ?? [], ...paths].flat().join();
}
