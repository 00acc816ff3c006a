// What a test does to objects, as the cluster's administrator.
import { randomBytes } from 'node:crypto';
import type { Reference } from '../define/context.js';
import { kinds } from '../kinds/built-in.js';
import type { Kind, ManifestMetadata, ObjectOf } from '../kinds/kind.js';
import {
  type KubeObject,
  type ObjectName,
  collectionPath,
  controllerOf,
  objectPath,
} from '../kinds/resource.js';
import type { Condition, KeptStatus } from '../kinds/status.js';
import type { Stored } from './admin.js';
import type { ClusterAccess } from './cluster-access.js';
import { poll } from './poll.js';

type Content<K extends Kind> = NonNullable<K['content']>;

/** A JSON merge patch: maps merge, lists are replaced, and null removes a field. */
type Patch<T> = T extends readonly unknown[]
  ? T
  : T extends object
    ? { readonly [Field in keyof T]?: Patch<T[Field]> | null }
    : T;

/**
 * A test's hands on a cluster, as its administrator. A bare name means an object in this namespace, or a
 * cluster-scoped one. A wait that runs out of time throws an error with the object's conditions, its Events and
 * the end of the operator's log.
 */
export interface TestNamespace {
  /** The namespace's name. A new one is unique, so it can name cluster-scoped objects too. */
  readonly namespace: string;

  /** Creates an object, and resolves to it as stored. Throws the API server's message if that refuses it. */
  create<K extends Kind>(
    kind: K,
    manifest: { readonly metadata: ManifestMetadata } & Content<K>,
  ): Promise<ObjectOf<K>>;

  /** Resolves to undefined if there is no such object. */
  get<K extends Kind>(kind: K, reference: Reference): Promise<ObjectOf<K> | undefined>;

  /** The objects in this namespace, or all of a cluster-scoped kind. */
  list<K extends Kind>(kind: K): Promise<ObjectOf<K>[]>;

  /** Edits an object with a JSON merge patch: maps merge, lists are replaced, and null removes a field. */
  patch<K extends Kind>(
    kind: K,
    reference: Reference,
    changes: Patch<
      Content<K> & {
        readonly metadata: Pick<KubeObject['metadata'], 'labels' | 'annotations' | 'finalizers'>;
      }
    >,
  ): Promise<ObjectOf<K>>;

  /** Edits an object's status in the same way, in the place of a controller that this cluster lacks. */
  patchStatus<K extends Kind>(
    kind: K,
    reference: Reference,
    changes: Patch<ObjectOf<K> extends { readonly status?: infer Status } ? NonNullable<Status> : never>,
  ): Promise<ObjectOf<K>>;

  /** Deletes an object and waits until it is gone, unless `wait` is false. Throws if there is none. */
  delete(kind: Kind, reference: Reference, options?: { readonly wait?: boolean }): Promise<void>;

  /** Waits until the object exists and passes the check, and resolves to it. */
  waitFor<K extends Kind>(
    kind: K,
    reference: Reference,
    check?: (object: ObjectOf<K>) => unknown,
  ): Promise<ObjectOf<K>>;

  /** Waits until `Ready` is true for the object's current spec, and resolves to the object. */
  waitForReady<K extends Kind>(kind: K, reference: Reference): Promise<ObjectOf<K>>;

  /** Waits until `Ready` gives this reason for the object's current spec, and resolves to the object. */
  waitForReason<K extends Kind>(kind: K, reference: Reference, reason: string): Promise<ObjectOf<K>>;

  /** Waits until there is no such object. */
  waitForDeletion(kind: Kind, reference: Reference): Promise<void>;

  /**
   * Marks this namespace's pods as running and ready, now and as they appear. The cluster has no kubelet, so no
   * container runs, and until this is called its pods stay Pending.
   *
   * @param options - `ready: false` marks them as not ready, and `namespace` means another's pods
   */
  markPodsReady(options?: { readonly ready?: boolean; readonly namespace?: string }): Promise<void>;

  /**
   * Marks a Job's pods as having succeeded, or failed, and waits until the Job has ended. The cluster needs
   * `workloadControllers` for that.
   */
  finishJob(reference: Reference, options?: { readonly failed?: boolean }): Promise<void>;
}

/** Told of each object before a test creates or patches it, and after. */
export interface WriteListener {
  beforeCreate(kind: Kind, manifest: { readonly metadata: ManifestMetadata }): void;
  written(path: string, object: Stored): void;
}

export const newNamespaceName = (): string => `test-${randomBytes(4).toString('hex')}`;

export async function createNamespace(access: ClusterAccess, name = newNamespaceName()): Promise<string> {
  await access.admin.send('POST', collectionPath(kinds.Namespace), { metadata: { name } });
  return name;
}

export function testNamespace(
  access: ClusterAccess,
  namespace: string,
  listener?: WriteListener,
): TestNamespace {
  const { admin, timeoutMs } = access;

  function locate(kind: Kind, reference: Reference): ObjectName {
    const given = typeof reference === 'string' ? { name: reference } : reference;
    return { name: given.name, namespace: kind.scope === 'Cluster' ? '' : (given.namespace ?? namespace) };
  }

  const pathOf = (kind: Kind, reference: Reference): string => objectPath(kind, locate(kind, reference));

  /** The API server leaves out the namespace of a cluster-scoped object, where the types promise `''`. */
  const typed = <K extends Kind>(object: KubeObject): ObjectOf<K> => ({
    ...object,
    metadata: { ...object.metadata, namespace: object.metadata.namespace ?? '' },
  });

  async function get<K extends Kind>(kind: K, reference: Reference): Promise<ObjectOf<K> | undefined> {
    const object = await admin.attempt('GET', pathOf(kind, reference));
    return object && typed(object);
  }

  function written<K extends Kind>(kind: K, object: Stored): ObjectOf<K> {
    access.noteWrite();
    listener?.written(pathOf(kind, object.metadata), object);
    return typed(object);
  }

  async function patch<K extends Kind>(kind: K, path: string, changes: object): Promise<ObjectOf<K>> {
    return written(kind, await admin.send('PATCH', `${path}?fieldValidation=Strict`, changes));
  }

  async function wait<K extends Kind>(
    kind: K,
    reference: Reference,
    goal: string,
    isDone: (object: ObjectOf<K> | undefined) => unknown,
  ): Promise<ObjectOf<K>> {
    let last: ObjectOf<K> | undefined;
    let done: unknown;
    await poll(
      timeoutMs,
      async () => (done = await isDone((last = await get(kind, reference)))) || access.hasCrashed(),
    );
    if (done) return last as ObjectOf<K>;
    const { name, namespace: home } = locate(kind, reference);
    const what = `${kind.kind} ${home ? `${home}/` : ''}${name}`;
    throw await access.failure(
      `Gave up waiting for ${what} to ${goal}.${last ? '' : ' It does not exist.'}`,
      last,
    );
  }

  async function waitForDeletion(kind: Kind, reference: Reference, uid?: string): Promise<void> {
    await wait(kind, reference, 'be deleted', (object) => !object || (uid && object.metadata.uid !== uid));
  }

  return {
    namespace,
    get,
    list: async (kind) => (await admin.list(kind, locate(kind, '').namespace)).map(typed),
    async create(kind, manifest) {
      listener?.beforeCreate(kind, manifest);
      const path = collectionPath(kind, locate(kind, manifest.metadata).namespace);
      const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...manifest };
      return written(kind, await admin.send('POST', `${path}?fieldValidation=Strict`, body));
    },
    patch: (kind, reference, changes) => patch(kind, pathOf(kind, reference), changes as object),
    patchStatus: (kind, reference, status) => patch(kind, `${pathOf(kind, reference)}/status`, { status }),
    async delete(kind, reference, { wait: waits = true } = {}) {
      const path = pathOf(kind, reference);
      // The operator may put a child back at once, so the wait is for this one alone.
      const { metadata } = await admin.send('GET', path);
      await admin.send('DELETE', path, { propagationPolicy: 'Background' });
      access.noteWrite();
      if (waits) await waitForDeletion(kind, reference, metadata.uid);
    },
    waitFor: (kind, reference, check) =>
      wait(
        kind,
        reference,
        check ? `pass ${String(check)}` : 'exist',
        (object) => object && (!check || check(object)),
      ),
    waitForReady: (kind, reference) =>
      wait(kind, reference, 'be ready', (object) => currentReadiness(object)?.status === 'True'),
    waitForReason: (kind, reference, reason) =>
      wait(
        kind,
        reference,
        `give the reason ${reason}`,
        (object) => currentReadiness(object)?.reason === reason,
      ),
    waitForDeletion: (kind, reference) => waitForDeletion(kind, reference),
    async markPodsReady({ ready = true, namespace: home = namespace } = {}) {
      await access.pods.mark(home, ready);
      access.noteWrite();
    },
    async finishJob(reference, { failed = false } = {}) {
      const status = { phase: failed ? 'Failed' : 'Succeeded' };
      let wasMarked = false;
      await wait(
        kinds.Job,
        reference,
        'end. That takes workloadControllers, and for a failure a backoffLimit of 0',
        async (job) => {
          // A TTL can remove it between two looks.
          if (!job) return wasMarked;
          for (const pod of await admin.list(kinds.Pod, job.metadata.namespace)) {
            if (controllerOf(pod)?.uid !== job.metadata.uid || ENDED.includes(pod.status?.phase ?? ''))
              continue;
            await admin.attempt('PATCH', `${objectPath(kinds.Pod, pod.metadata)}/status`, { status });
            wasMarked = true;
          }
          return job.status?.conditions?.some(({ type }) => ENDED.includes(type));
        },
      );
      access.noteWrite();
    },
  };
}

/** The last phases of a pod, and the last conditions of a Job. */
const ENDED = ['Succeeded', 'Complete', 'Failed'];

function currentReadiness(
  object?: KubeObject & { readonly status?: Partial<KeptStatus> },
): Condition | undefined {
  const generation = object?.metadata.generation;
  return object?.status?.conditions?.find(
    ({ type, observedGeneration = generation }) => type === 'Ready' && observedGeneration === generation,
  );
}
