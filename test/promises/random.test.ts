// Random histories of edits, refusals and late watches, which must keep promises 1, 2 and 4.
// SEED=n tries other histories, and RUNS=n more of them.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Thing } from '../fixtures/scripted.js';
import { eventually, useScriptedCluster } from '../support/scripted-cluster.js';

const { ConfigMap, Deployment, PersistentVolumeClaim: Claim, Secret } = kinds;
const scripted = useScriptedCluster();

/** Its children come from a plan that it reads, and every plan has the claim. A missing plan would drop them all. */
const script = async ({ ctx, input, kinds, make, outside, randomUUID }) => {
  const plan = await ctx.get(kinds.ConfigMap, input.plan);
  const password = await ctx.generated('login', 'password', randomUUID);
  outside(password);
  const children = plan ? [...JSON.parse(plan.data.children), make.claim('data')] : [];
  const { refusal } = await ctx.apply([
    make.secret('login', { password }, { type: input.type }),
    ...children,
  ]);
  return { ready: !refusal };
};

const text = fc.constantFrom('1', 'on', '', 'a\u0085b');
const values = fc.dictionary(fc.constantFrom('A', 'B', 'C'), text, { noNullPrototype: true });

const planOf = ({ suffix, data, env, recreate, isInvalid }) => [
  make.configMap(`config-${suffix}`, isInvalid ? { 'bad key': '' } : data),
  make.deployment(
    'web',
    { env: Object.entries(env).map(([name, value]) => ({ name, value })) },
    { strategy: recreate ? { type: 'Recreate' } : undefined },
  ),
];

const plan = (isInvalid: fc.Arbitrary<boolean>) =>
  fc.record({ suffix: fc.nat(2), data: values, env: values, recreate: fc.boolean(), isInvalid }).map(planOf);

const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ plan: plan(fc.nat(3).map((each) => each === 0)) }) },
  fc.record({ freeze: fc.constantFrom('configmaps', 'secrets', 'deployments', 'things') }),
  fc.record({ thaw: fc.constantFrom('thawWatches', 'expireWatches') }),
  fc.record({
    spoil: fc.constantFrom({ fail: 403 }, { fail: 409 }, { fail: 500 }, { loseReply: true }),
    after: fc.nat(2),
  }),
  {
    weight: 2,
    arbitrary: fc.record({ meddle: fc.constantFrom('delete', 'unlabel', 'overwrite', 'strategy') }),
  },
  fc.record({ waitMs: fc.constantFrom(20, 150) }),
);

const MEDDLING = {
  delete: (here, [config]) => here.delete(ConfigMap, config.metadata.name, { wait: false }),
  unlabel: (here) => here.patch(Secret, 'login', { metadata: { labels: null } }),
  overwrite: (here, [{ metadata, data }]) =>
    here.patch(ConfigMap, metadata.name, {
      data: Object.fromEntries(Object.keys(data).map((key) => [key, 'theirs'])),
    }),
  strategy: (here) =>
    here.patch(Deployment, 'web', {
      spec: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } } },
    }),
};

async function play(type: string | undefined, steps, last) {
  const here = await scripted.space();
  const { proxy } = scripted.rig;
  let [current, plans] = [planOf({ suffix: 0, data: {}, env: {}, recreate: false, isInvalid: false }), 0];
  const store = async (children) => {
    const name = `plan-${plans++}`;
    await here.create(ConfigMap, make.configMap(name, { children: JSON.stringify((current = children)) }));
    return { plan: name, type };
  };
  await here.thing(script, await store(current));
  await here.waitFor(Claim, 'data');

  /** Keys that somebody else has added, by an edit that raced with their removal. Those are theirs, and stay. */
  const theirs = (data = {}, wanted) =>
    Object.keys(data).filter((key) => data[key] === 'theirs' && !(key in wanted));
  for (const each of steps) {
    if (each.plan) await here.edit(await store(each.plan));
    if (each.freeze) proxy.freezeWatches(each.freeze);
    if (each.thaw) proxy[each.thaw]();
    if (each.waitMs) await sleep(each.waitMs);
    // It may not be there just now, or be invalid with this.
    if (each.meddle) await MEDDLING[each.meddle](here, current).catch(() => undefined);
    if (each.spoil) {
      let writes = 0;
      proxy.fault = ({ isWrite }) => isWrite && writes++ === each.after && each.spoil;
    }
  }
  await here.edit(await store(last));
  await sleep(100);
  proxy.thawWatches();

  const [{ metadata, data }, { spec }] = last;
  await eventually(async () => {
    const [config, web] = [await here.get(ConfigMap, metadata.name), await here.get(Deployment, 'web')];
    for (const key of theirs(config?.data, data)) delete config.data[key];
    return {
      configs: (await here.names(ConfigMap)).filter((name) => name.startsWith('config')),
      data: config?.data ?? {},
      env: (web.spec.template.spec.containers[0].env ?? []).map(({ name, value = '' }) => ({ name, value })),
      isRecreated: !spec.strategy || web.spec.strategy.type === 'Recreate',
      secrets: (await here.list(Secret)).map((secret) => [
        secret.type,
        Object.keys(secret.metadata.labels ?? {}).length,
      ]),
    };
  }).toEqual({
    configs: [metadata.name],
    data,
    env: spec.template.spec.containers[0].env,
    isRecreated: true,
    secrets: [[type ?? 'Opaque', 2]],
  });
  await here.ready();
  proxy.fault = () => undefined;

  expect(here.writes().filter((write) => /^DELETE (persistentvolumeclaims|deployments)/.test(write))).toEqual(
    [],
  );
  expect(new Set(here.outside())).toEqual(new Set([atob((await here.get(Secret, 'login')).data.password)]));
  await here.delete(Thing, 't', { wait: false });
}

test('no claim is deleted, one password is used, and the children end as the last plan says', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(undefined, 'kubernetes.io/basic-auth'),
      fc.array(step, { minLength: 4, maxLength: 12, size: 'max' }),
      plan(fc.constant(false)),
      play,
    ),
    { seed: Number(process.env.SEED ?? 19), numRuns: Number(process.env.RUNS ?? 20), endOnFailure: true },
  ));
