// The objects that a controller only reads. Their watch carries metadata alone, and an object is fetched in
// full once somebody asks for it, so reading one Secret does not bring every Secret's data into the process.
import type { Cache } from '../cache/cache.js';
import { isNewer } from '../client/versions.js';
import { type ObjectOptions, readsOf } from '../define/controller.js';
import { TerminalError } from '../define/errors.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { type Key, type KubeObject, type ObjectName, keyOf } from '../kinds/resource.js';
import type { Controller } from './controller.js';
import { Dependencies } from './dependencies.js';
import type { Runtime } from './runtime.js';
import { undeclared } from './undeclared.js';

export class Reads {
  private readonly caches: {
    readonly id: string;
    readonly name: string | undefined;
    readonly cache: Cache;
  }[] = [];
  private readonly held = new Map<string, KubeObject>();
  private readonly dependencies = new Dependencies((target) => this.held.delete(target));

  constructor(controller: Controller, options: ObjectOptions, { caches }: Runtime) {
    for (const { kind, names = [undefined] } of readsOf(options)) {
      // RBAC allows a watch that is limited by `resourceNames` only if it selects one of those names.
      for (const name of names) {
        const cache = caches.of(kind, { metadataOnly: true, fieldSelector: name && `metadata.name=${name}` });
        cache.keepAnnotations(options.annotations ?? []);
        this.caches.push({ id: idOf(kind), name, cache });
        cache.onChange((before) => before && this.held.delete(targetOf(kind, before.metadata)));
        controller.watch({
          cache,
          keysOf: ({ metadata }) => this.dependencies.readersOf(targetOf(kind, metadata)),
          isInput: () => true,
        });
      }
    }
  }

  /** @param log collects what this pass has read, for `keepOnly` */
  async get(reader: Key, kind: Kind, name: ObjectName, log: string[]): Promise<KubeObject | undefined> {
    const cache = this.cacheOf(kind, name.name);
    const target = targetOf(kind, name);
    this.dependencies.add(reader, target);
    log.push(target);
    if (!cache.get(keyOf(name))) return checkScope(cache);
    const object = this.held.get(target) ?? (await cache.fetch(name));
    // If the watch has moved on during the request, no later event would drop this copy.
    const watched = cache.get(keyOf(name))?.metadata;
    if (object && watched && !isNewer(watched.resourceVersion, object.metadata.resourceVersion))
      this.held.set(target, object);
    return object;
  }

  keepOnly(reader: Key, log: readonly string[]): void {
    this.dependencies.keepOnly(reader, log);
  }

  private cacheOf(kind: Kind, name: string): Cache {
    const ofKind = this.caches.filter(({ id }) => id === idOf(kind));
    if (ofKind.length === 0) throw undeclared(kind, 'reads');
    const match = ofKind.find((each) => (each.name ?? name) === name);
    if (match) return match.cache;
    throw new Error(
      `The controller may not read the ${kind.kind} ${JSON.stringify(name)}. Add it to the names under "reads".`,
    );
  }
}

/** Under the wrong scope the watch works, but no name is ever found in it. */
function checkScope(cache: Cache): undefined {
  const [sample] = cache.values();
  const scope = sample?.metadata.namespace ? 'Namespaced' : 'Cluster';
  if (!sample || scope === cache.kind.scope) return undefined;
  throw new TerminalError(
    'UndeclaredKind',
    `${cache.kind.kind} has another scope. Pass { scope: '${scope}' } to kindOf.`,
  );
}

const targetOf = (kind: Kind, name: ObjectName): string => `${idOf(kind)} ${keyOf(name)}`;
