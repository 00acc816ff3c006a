// One pass of a controller against objects in memory, for tests that need no cluster.
import { Duration } from 'cdk8s';
import { pino } from 'pino';
import { inStoredForm } from '../children/manifests.js';
import { Marks } from '../children/marks.js';
import { SetupError } from '../client/errors.js';
import { WORKING, conditionOf, readinessOf } from '../controller/conditions.js';
import { type PassRecord, stateAfter } from '../controller/record.js';
import type { Occurrence, Readiness, Reference } from '../define/context.js';
import { type Controller, identityOf, isAdmission, isSecondary, namedKindsOf } from '../define/controller.js';
import { type OperatorDefinition, settingsOf } from '../define/operator.js';
import { READY } from '../define/readiness.js';
import type { AllSettingsOf } from '../install/installable.js';
import type { Fields, Part } from '../kinds/json.js';
import { type Kind, type ManifestMetadata, type ObjectOf, idOf } from '../kinds/kind.js';
import { type KubeObject, type ObjectName, controllerReferenceTo, keyOf } from '../kinds/resource.js';
import { problemWithObject, withDefaults } from '../kinds/declared.js';
import { type Settings, readSettings } from '../process/settings.js';
import { type Stored, editedBy } from '../simulation/local-writes.js';
import { MemoryServer, entryId } from '../simulation/memory-server.js';
import { Rehearsal, assumptionsAbout } from '../simulation/rehearsal.js';
import { RecentSecrets } from '../telemetry/secrets.js';
import { checkSetting, deliveryOf } from './settings.js';

/** An object as a test gives it: what its author writes, and any of what the cluster adds. */
export type Given<K extends Kind> = NonNullable<K['content']> & {
  readonly metadata: ManifestMetadata & Partial<KubeObject['metadata']>;
  readonly status?: ObjectOf<K> extends { readonly status?: infer Status } ? Part<Status> : never;
};

/** An object of any kind that the controller declares. `apiVersion` is needed only to tell two of one name apart. */
export interface AnyGiven {
  readonly apiVersion?: string;
  readonly kind: string;
  readonly metadata: ManifestMetadata & Partial<KubeObject['metadata']>;
  readonly [field: string]: unknown;
}

/** What else `runPass` has to know. */
export interface PassOptions<C extends Controller = Controller> {
  /** Other people's objects, for the controller to read, select or patch, and the members of a group. */
  readonly objects?: readonly AnyGiven[];
  /** The children that the object has already. The result of an earlier pass has such a list. */
  readonly children?: readonly AnyGiven[];
  /**
   * Whether a child that the pass writes is ready at once. Otherwise a Deployment or a Job is still on its way.
   *
   * @default false
   */
  readonly childrenBecomeReady?: boolean;
  /** The secret ones too, by value. */
  readonly settings?: AllSettingsOf<C>;
  /**
   * The name of the controller, for a secondary one.
   *
   * @default - the kind's main controller
   */
  readonly controller?: string;
}

/** How things are after the pass. */
export interface PassResult<K extends Kind> {
  /** The object. Undefined if it was being deleted, and `finalize` has let it go. */
  readonly object: ObjectOf<K> | undefined;
  readonly status: (ObjectOf<K> extends { readonly status?: infer Status } ? Status : never) | undefined;
  /** What the `Ready` condition says, or would say if the kind had one. */
  readonly ready: Readiness;
  /** Those that exist now, in the order in which they came. */
  readonly children: readonly AnyGiven[];
  /** Each write, such as `create ConfigMap first`. */
  readonly writes: readonly string[];
  readonly events: readonly Occurrence[];
  readonly requeueAfter: Duration | undefined;
  /** The stack of an exception that has ended the pass, other than a `TerminalError`. */
  readonly error: string | undefined;
  /** Any object. A bare name is in the namespace of the one that was reconciled. */
  get<Other extends Kind>(kind: Other, reference: Reference): ObjectOf<Other> | undefined;
}

const POLICY = { labels: {}, propagateLabels: [], assignedUser: false, childPods: {} };

/**
 * Runs one pass for this object, with the operator's own code, in memory. This is no API server: it fills in the
 * defaults of kinds from `defineKind` and no others, and it checks no child, permission or CEL rule. Outside calls
 * are real. Throws if an object that it is given does not fit its schema.
 */
export async function runPass<C extends Controller, K extends Kind>(
  operator: OperatorDefinition<C>,
  kind: K,
  object: Given<K>,
  options: PassOptions<C> = {},
): Promise<PassResult<K>> {
  const declared = controllerFor(operator, kind, options.controller);
  const marks = new Marks(identityOf(declared, operator.name));
  const assumed = assumptionsAbout(operator.name, [declared]);
  const server = new MemoryServer({
    ...assumed,
    becomesReady: (each) => !!options.childrenBecomeReady && assumed.becomesReady(each),
  });
  const home = object.metadata.namespace || 'default';
  const finalizers = object.metadata.deletionTimestamp
    ? [`${marks.operatorName}/${declared.name}`]
    : undefined;
  const head = add(server, kind, { ...object, metadata: { finalizers, ...object.metadata } }, home);
  for (const other of options.objects ?? []) add(server, kindOf(other, declared), other, home);
  for (const child of options.children ?? []) {
    const isRetained = !!child.metadata.annotations?.[marks.retainedAnnotation];
    const ownerReferences = isRetained ? undefined : [controllerReferenceTo(kind, head)];
    const metadata = {
      ...child.metadata,
      ownerReferences,
      labels: { ...child.metadata.labels, ...marks.labelsFor(head) },
    };
    add(server, kindOf(child, declared), { ...child, metadata }, home);
  }

  const { settings, concealed } = settingsFor(declared, options.settings ?? {});
  let record!: PassRecord;
  let mask!: (text: string) => string;
  const rehearsal = new Rehearsal([declared], server, {
    name: operator.name,
    namespaces: [],
    settings,
    secrets: new RecentSecrets(concealed),
    policy: POLICY,
    log: pino({ enabled: false }, { write: () => undefined }),
    onPass: (...ended) => ([record, mask] = ended),
  });
  try {
    await rehearsal.open();
    await rehearsal.controllers[0]?.queue.work(keyOf(head.metadata));
  } finally {
    rehearsal.close();
  }

  const get = (of: Kind, reference: Reference): Stored | undefined =>
    server.entries.get(entryId({ kind: of, name: locate(of, reference, home) }))?.current;
  const { ending, writes } = record;
  const after = get(kind, head.metadata);
  const shown = after && conditionOf(after, rehearsal.controllers[0]?.controller.host.condition ?? READY);
  // A pass that is merely tried again shows nothing.
  const { holds, reason, message } = ending.failure?.type === 'stale' ? WORKING : readinessOf(ending);
  return {
    get,
    object: after,
    status: after?.status as PassResult<K>['status'],
    ready: shown
      ? { holds: shown.status === 'True', reason: shown.reason, message: shown.message }
      : { holds, reason, message: mask(message) },
    children: [...server.entries.values()].flatMap(({ current }) =>
      current && marks.ownerUidOf(current) === head.metadata.uid ? (current as unknown as AnyGiven) : [],
    ),
    writes: writes
      .filter(stateAfter)
      .map(
        ({ write, purpose }) =>
          `${write.verb === 'status' ? 'status' : purpose.action} ${write.view.kind.kind} ${write.name.name}`,
      ),
    events: rehearsal.events.map(({ type, reason, message }) => ({ type, reason, message })),
    requeueAfter: ending.requeueMs === undefined ? undefined : Duration.millis(ending.requeueMs),
    error:
      ending.failure?.type === 'exception'
        ? ((ending.failure.details as Error).stack ?? ending.failure.message)
        : undefined,
  };
}

function controllerFor(
  { controllers }: OperatorDefinition,
  kind: Kind,
  name: string | undefined,
): Controller {
  const ofKind = controllers.filter((each) => idOf(each.kind) === idOf(kind) && !isAdmission(each));
  const found = name
    ? ofKind.find((each) => each.name === name)
    : (ofKind.find((each) => !isSecondary(each)) ?? ofKind[0]);
  if (found) return found;
  const all = controllers.map((each) => `${each.name} for ${each.kind.kind}`).join(', ');
  throw new SetupError(
    `The operator has no controller ${name ? `${name} ` : ''}for ${kind.kind}. It has: ${all}.`,
  );
}

function kindOf({ apiVersion, kind }: AnyGiven, controller: Controller): Kind {
  const found = namedKindsOf(controller).find(
    (each) => each.kind === kind && each.apiVersion === (apiVersion ?? each.apiVersion),
  );
  if (found) return found;
  throw new SetupError(
    `The controller would never see a ${kind}. Add the kind to its "owns" or "reads", or leave the object out.`,
  );
}

function locate({ scope }: Kind, reference: Reference, home: string): ObjectName {
  const { name, namespace } = typeof reference === 'string' ? { name: reference, namespace: '' } : reference;
  return { name, namespace: scope === 'Cluster' ? '' : namespace || home };
}

function add(server: MemoryServer, kind: Kind, given: Pick<AnyGiven, 'metadata'>, home: string): Stored {
  const problem = problemWithObject(kind, given);
  if (problem) throw new SetupError(`${problem} Correct the test's ${kind.kind} ${given.metadata.name}.`);
  const name = locate(kind, given.metadata, home);
  if (server.entries.has(entryId({ kind, name })))
    throw new SetupError(`The ${kind.kind} ${name.name} is given twice. Leave one out.`);
  const body = idOf(kind) === 'v1/Secret' ? inStoredForm({ ...given, kind: kind.kind }) : given;
  const made = editedBy({ verb: 'create', view: { kind, role: 'read' }, name, body }, undefined, 'test');
  // An object from an earlier pass knows who has written its fields.
  const metadata = { ...made.metadata, ...given.metadata, ...name, resourceVersion: '1' };
  const stored = withDefaults(kind, { ...made, metadata, status: (given as Fields).status });
  server.add({ kind, name }, stored);
  return stored;
}

function settingsFor(controller: Controller, given: object): Settings {
  const schemas = settingsOf([controller]);
  for (const [name, schema] of Object.entries(schemas)) checkSetting(name, schema, (given as Fields)[name]);
  const { settings, variables } = deliveryOf(schemas, schemas, given);
  return readSettings(schemas, settings, variables);
}
