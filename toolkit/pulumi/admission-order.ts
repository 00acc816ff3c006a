// An admission controller may refuse an object whose server or class does not exist yet, so those are created first.
import * as pulumi from '@pulumi/pulumi';
import { type Controller, isAdmission, namedKindsOf } from '../define/controller.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { inAllVersions } from '../kinds/versions.js';
import { FORCE, type Manifest } from './register.js';

type Registered = pulumi.Output<pulumi.Resource>;

/** Registers each object after those of the kinds that its admission controllers read. */
export function inAdmissionOrder(
  manifests: readonly Manifest[],
  controllers: readonly Controller[],
  register: (manifest: Manifest) => Registered,
): Registered[] {
  const isOf = (manifest: Manifest) => (kind: Kind) =>
    inAllVersions(kind).some((each) => idOf(each) === idOf(manifest));
  const registered = new Map<Manifest, Registered | undefined>();
  const visit = (manifest: Manifest): Registered | undefined => {
    if (registered.has(manifest)) return registered.get(manifest);
    // Of two that read each other, one has to go first.
    registered.set(manifest, undefined);
    const read = controllers
      .filter((each) => isAdmission(each) && isOf(manifest)(each.kind))
      .flatMap(namedKindsOf)
      .filter((kind) => !isOf(manifest)(kind));
    const earlier = manifests.flatMap((other) => (read.some(isOf(other)) && visit(other)) || []);
    registered.set(manifest, register(earlier.length > 0 ? after(earlier, manifest) : manifest));
    return registered.get(manifest);
  };
  return manifests.map(visit) as Registered[];
}

/**
 * A preview tries each object on the server, where the others do not exist yet. Their ids are then unknown, and the
 * provider does not try an object with an unknown in it.
 */
function after(earlier: readonly Registered[], manifest: Manifest): Manifest {
  const ids = pulumi.all(
    earlier.map((each) => each.apply((resource) => (resource as pulumi.CustomResource).id)),
  );
  const deferred = Object.entries(FORCE).map(([key, value]) => [key, ids.apply(() => value)]);
  const annotations = { ...(Object.fromEntries(deferred) as typeof FORCE), ...manifest.metadata.annotations };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}
