// `explain`, and the line that each pass logs at debug.
import { expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { LEASES } from '../../toolkit/process/leader-election.js';
import { make } from '../fixtures/children.js';
import { Thing } from '../fixtures/scripted.js';
import { command, reportOf } from '../support/command.js';
import { eventually } from '../support/scripted-cluster.js';
import { applyWithOptions, useWorkloadsCluster, withOptions } from './cluster.js';

const scripted = useWorkloadsCluster({ logLevel: 'debug' });

const explain = ({ namespace }, args = ['thing/t'], kubeconfig = scripted.cluster.kubeconfig) =>
  reportOf(kubeconfig, ['explain', '-n', namespace, ...args]);

const lease = () =>
  scripted.cluster.get({ ...LEASES, scope: 'Namespaced' }, { namespace: 'scripted', name: 'scripted' });

const outline = (nodes) => nodes.map(({ kind, ready, children }) => [kind, ready, ...outline(children)]);

test('it shows the tree, the reads, and for each pass which field somebody has changed', async () => {
  const here = await scripted.space();
  await here.create(kinds.ConfigMap, { metadata: { name: 'source' }, data: { size: '1', other: 'x' } });
  await here.thing(async ({ ctx, kinds, make }) => {
    const { data } = await ctx.get(kinds.ConfigMap, 'source');
    await ctx.get(kinds.ConfigMap, 'absent');
    await ctx.apply([
      make.secret('login', { password: 'hidden-value' }),
      make.configMap('copy', data),
      make.deployment('web', {}, { replicas: 1 }),
    ]);
  });
  await here.reason('Progressing');
  await eventually(() => here.names(kinds.Pod)).toHaveLength(1);
  await scripted.rest();
  await here.kubectl('patch configmap source --field-manager=alice -p {"data":{"size":"2"}}');
  await scripted.rest();
  await here.kubectl('patch secret login --field-manager=bob -p {"stringData":{"password":"other-value"}}');
  await scripted.rest();

  const { metadata } = await here.get(Thing, 't');
  const { conditions, children, controllers, notes, stdout } = await explain(here);
  expect([conditions[0].reason, notes]).toEqual(['Progressing', []]);
  expect(outline(children).sort()).toEqual([
    ['ConfigMap', true],
    ['Deployment', false, ['ReplicaSet', true, ['Pod', false]]],
    ['Secret', true],
  ]);
  const [{ reads, passes }] = controllers;
  expect(reads).toMatchObject([
    { name: 'source', found: 1 },
    { name: 'absent', found: 0 },
  ]);
  expect(passes[0].changes).toMatchObject([{ kind: 'Thing', event: 'created' }]);
  expect(passes.slice(-2)).toMatchObject([
    {
      trigger: 'change',
      changes: [{ kind: 'ConfigMap', name: 'source', fields: ['data.size'], by: 'alice' }],
      writes: [{ action: 'restore', name: 'copy' }],
      outcome: { result: 'success', reason: 'Progressing' },
    },
    {
      changes: [{ kind: 'Secret', fields: ['data.password'], by: 'bob' }],
      writes: [{ name: 'login', field: 'data' }],
    },
  ]);
  const logged = here.logLines().filter(({ msg }) => msg === 'A pass has ended');
  expect(logged).toMatchObject(passes);
  expect(stdout + JSON.stringify(logged)).not.toMatch(/-value|aGlkZGVu/);
  // Asking has changed nothing, and leaves nothing behind.
  expect((await here.get(Thing, 't')).metadata.resourceVersion).toBe(metadata.resourceVersion);
  await eventually(async () => Object.keys((await lease()).metadata.annotations)).toEqual([
    'explain.cdk8s-tictactoe/serves',
  ]);

  const text = (
    await command(scripted.cluster.kubeconfig, ['explain', 'things.example.com', 't', '-n', here.namespace])
  ).stdout.replaceAll(`${here.namespace}/`, '');
  expect(text).toContain('cause  data.size of ConfigMap source changed by alice');
  expect(text).toContain('ConfigMap absent to be created');
});

test('it names the children that wait, a timer and a retry', async () => {
  const here = await scripted.space();
  await here.thing(applyWithOptions, [
    make.job('migrate'),
    withOptions(make.deployment('web'), { after: [0] }),
  ]);
  await here.thing(({ Duration }) => ({ requeueAfter: Duration.millis(200) }), null, 'timed');
  await here.thing(() => Promise.reject(new Error('no luck')), null, 'failing');
  await here.reason('ReconcileError', 'failing');
  const lastPassOf = async (name: string) =>
    (await explain(here, [`thing/${name}`])).controllers[0].passes.at(-1);
  expect(await Promise.all(['t', 'timed', 'failing'].map(lastPassOf))).toMatchObject([
    { outcome: { heldBack: ['Deployment web'], message: expect.stringContaining('Job migrate') } },
    { trigger: 'timer', outcome: { nextInMs: 200 } },
    { trigger: 'retry', outcome: { result: 'error', message: 'no luck' } },
  ]);
  for (const name of ['timed', 'failing']) await here.delete(Thing, name);
});

test('somebody who may not use the Lease still gets the conditions and the children', async () => {
  const here = await scripted.space();
  await here.thing(({ ctx, make }) => ctx.apply([make.configMap('a')]));
  await here.ready();
  await here.kubectl('create serviceaccount person');
  await here.kubectl('create role person --verb=get,list --resource=things,configmaps');
  await here.kubectl(`create rolebinding person --role=person --serviceaccount=${here.namespace}:person`);
  const { plane } = scripted.rig;
  const kubeconfig = plane.writeKubeconfig(here.namespace, {
    user: { token: await plane.tokenFor(here.namespace, 'person') },
  });
  const { code, children, controllers, notes } = await explain(here, ['thing/t'], kubeconfig);
  expect([code, outline(children), controllers]).toEqual([0, [['ConfigMap', true]], []]);
  expect(notes[0]).toContain('--operator-namespace');
  await expect(explain(here, ['thing/none'])).rejects.toThrow('There is no Thing none in the namespace');
  await expect(explain(here, ['thnig/t'])).rejects.toThrow('The cluster has no kind "thnig"');
});

test('a misspelt field in what a controller returns is named once, and the CRD is not blamed', async () => {
  const here = await scripted.space();
  await here.thing(({ Duration }) => ({ requeAfter: Duration.seconds(1) }));
  await here.ready();
  await here.edit('again');
  await here.ready();
  await eventually(() => here.events('UndeclaredField')).toEqual([
    expect.stringMatching(/^The controller returns requeAfter, which is ignored. Correct its spelling/),
  ]);
});

test('questions to a leader that has died do not keep a standby from taking over', async () => {
  const here = await scripted.space();
  await here.thing(() => undefined);
  await here.ready();
  const standby = await scripted.rig.startReplica();
  await scripted.rig.operator.stop('SIGKILL');
  const notes = [];
  while (!(await standby.isLeading()) && notes.length < 30)
    notes.push(...(await explain(here, ['thing/t', '--timeout=2s'])).notes);
  expect(notes[0]).toContain('did not answer in time');
  expect(await standby.isLeading()).toBe(true);
  expect((await explain(here)).controllers[0].passes).toMatchObject([{ trigger: 'start' }]);
});
