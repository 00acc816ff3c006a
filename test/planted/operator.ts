// Small controllers, each with one planted bug that an undisturbed run does not show, and one with none.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration } from 'cdk8s';
import * as v from 'valibot';
import { defineController, defineKind, defineOperator, kinds } from '../../toolkit/index.js';

const kind = (name: string) =>
  defineKind({
    group: 'planted.example.com',
    version: 'v1',
    kind: name,
    spec: v.object({ revision: v.optional(v.pipe(v.number(), v.integer()), 1) }),
    status: v.object({ value: v.string() }),
  });

export const KINDS = {
  HalfDone: kind('HalfDone'),
  StaleRead: kind('StaleRead'),
  MissedDelete: kind('MissedDelete'),
  Leak: kind('Leak'),
  Password: kind('Password'),
  HotStatus: kind('HotStatus'),
  HotLoop: kind('HotLoop'),
  Churn: kind('Churn'),
  Unpermitted: kind('Unpermitted'),
  Sound: kind('Sound'),
};

const configMap = (name: string) => ({ kind: 'ConfigMap', metadata: { name } }) as const;
const secret = (password: string) =>
  ({ kind: 'Secret', metadata: { name: 'login' }, stringData: { password } }) as const;

/** Takes its first child as proof that it made the second. */
const halfDone = defineController(KINDS.HalfDone, {
  owns: [kinds.ConfigMap],
  async reconcile(_, context) {
    if (context.list(kinds.ConfigMap).length === 0)
      await context.apply([configMap('first'), configMap('second')]);
  },
});

/** Records its source once for each revision, whether or not it has heard of the source's last change. */
const staleRead = defineController(KINDS.StaleRead, {
  reads: [kinds.ConfigMap],
  async reconcile({ spec, status }, context) {
    const source = await context.get(kinds.ConfigMap, 'source');
    if (status.value?.startsWith(`${spec.revision}:`)) return {};
    return { status: { value: `${spec.revision}:${source?.data?.text}` } };
  },
});

/** Forgets what it read only when it sees its source gone. */
const remembered = new Map<string, string | undefined>();
const missedDelete = defineController(KINDS.MissedDelete, {
  reads: [kinds.ConfigMap],
  async reconcile({ metadata: { uid } }, context) {
    const source = await context.get(kinds.ConfigMap, 'source');
    remembered.set(uid, source && (remembered.get(uid) ?? source.data?.text));
    return { status: { value: remembered.get(uid) ?? 'none' } };
  },
});

/** Makes an outside resource, here a file, whose name it loses unless the status write succeeds. */
const leak = defineController(KINDS.Leak, {
  settings: { outside: v.string() },
  reconcile({ metadata, status }, { settings }) {
    if (status.value) return {};
    const value = randomUUID();
    mkdirSync(join(settings.outside, metadata.namespace), { recursive: true });
    writeFileSync(join(settings.outside, metadata.namespace, value), '');
    return { status: { value } };
  },
  finalize({ metadata, status }, { settings }) {
    if (status.value) rmSync(join(settings.outside, metadata.namespace, status.value), { force: true });
  },
});

/** Keeps the password that it generated in memory alone. */
const passwords = new Map<string, string>();
const password = defineController(KINDS.Password, {
  owns: [kinds.Secret],
  async reconcile({ metadata: { uid } }, context) {
    if (!passwords.has(uid)) passwords.set(uid, randomUUID());
    await context.apply([secret(passwords.get(uid))]);
  },
});

/** Every pass changes the status. */
const hotStatus = defineController(KINDS.HotStatus, {
  reconcile: () => ({ status: { value: randomUUID() } }),
});

const hotLoop = defineController(KINDS.HotLoop, {
  reconcile: () => ({ status: { value: new Date().toISOString() }, requeueAfter: Duration.millis(500) }),
});

/** Lists its second child only from its second pass, so a new process prunes it and makes it again. */
const warmedUp = new Set<string>();
const churn = defineController(KINDS.Churn, {
  owns: [kinds.ConfigMap],
  async reconcile({ metadata: { uid } }, context) {
    const isWarm = warmedUp.has(uid);
    warmedUp.add(uid);
    await context.apply([configMap('early'), isWarm && configMap('late')]);
    return isWarm ? {} : { requeueAfter: Duration.millis(1) };
  },
});

/** Binds a role that it has no right to bind. */
const RBAC = 'rbac.authorization.k8s.io';
const unpermitted = defineController(KINDS.Unpermitted, {
  owns: [kinds.RoleBinding],
  async reconcile(_, context) {
    const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: 'view' };
    await context.apply([{ kind: 'RoleBinding', metadata: { name: 'viewers' }, roleRef }]);
  },
});

const sound = defineController(KINDS.Sound, {
  owns: [kinds.Secret],
  rules: [{ apiGroups: ['batch'], resources: ['jobs'], verbs: ['create'] }],
  async reconcile({ spec }, context) {
    if (spec.revision < 0) {
      context.log.warn('Met a negative revision');
      context.event({ type: 'Warning', reason: 'Refused', message: 'The revision was not used.' });
      return context.notReady('Negative', 'Raise spec.revision.');
    }
    await context.apply([secret(await context.generated('login', 'password', randomUUID))]);
    return {};
  },
});

export const operator = defineOperator({
  name: 'planted',
  controllers: [
    halfDone,
    staleRead,
    missedDelete,
    leak,
    password,
    hotStatus,
    hotLoop,
    churn,
    unpermitted,
    sound,
  ],
});
