// `plan`, as its users run it. The scripted operator's objects carry their code, so `-f` stands for new code too.
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { differencesOf, pathText } from '../../toolkit/kinds/differences.js';
import { make } from '../fixtures/children.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { Spread } from '../fixtures/workloads.js';
import { command, listed, reportOf } from '../support/command.js';
import { scratchFolder } from '../support/run.js';
import { applyInput, eventually } from '../support/scripted-cluster.js';
import { applyWithOptions, useWorkloadsCluster, withOptions } from './cluster.js';

const scripted = useWorkloadsCluster();
const { ConfigMap, Deployment, Job, PersistentVolumeClaim, Secret, Service, StatefulSet } = kinds;
const KINDS = [ConfigMap, Deployment, Job, PersistentVolumeClaim, Secret, Service, StatefulSet];
const ENTRY = '--entry=test/fixtures/workloads-main.ts';

const thing = (script, input: unknown = null, kind = 'Thing') => ({
  apiVersion: 'example.com/v1',
  kind,
  metadata: { name: 't' },
  spec: { reconcile: `${script}`, input: JSON.stringify(input) },
});

const plan = ({ namespace }, manifest?: object, args = [ENTRY], kubeconfig = scripted.cluster.kubeconfig) =>
  reportOf(kubeconfig, ['plan', '-n', namespace, ...(manifest ? ['-f', '-'] : []), ...args], {
    input: JSON.stringify(manifest),
  });

async function snapshot(here) {
  const lists = await Promise.all(
    KINDS.map(async (kind) =>
      (await here.list(kind)).map((each) => [`${kind.kind} ${each.metadata.name}`, each]),
    ),
  );
  return new Map(lists.flat().filter(([, { metadata }]) => !metadata.deletionTimestamp));
}

const specDifferences = (before, after) =>
  [...differencesOf(before, after)].filter(
    ({ path }) => path[0] !== 'status' && !/revision|finalizers/.test(pathText(path)),
  );

/** Plans an edit, makes it, and checks that the operator then does to the children just what the plan has listed. */
async function planAndApply(here, manifest, meanwhile = async () => undefined) {
  const before = await snapshot(here);
  const report = await plan(here, manifest);
  for (const [id, { metadata }] of await snapshot(here))
    expect(metadata.generation, id).toBe(before.get(id).metadata.generation);
  expect([...(await snapshot(here)).keys()]).toEqual([...before.keys()]);

  await here.kubectl('apply --server-side --force-conflicts -f -', JSON.stringify(manifest));
  await meanwhile();
  await here.ready();
  await scripted.rest();
  const after = await snapshot(here);
  const happened = [...new Set([...before.keys(), ...after.keys()])].flatMap((id) => {
    const [old, now] = [before.get(id), after.get(id)];
    if (!old || !now) return `${old ? 'delete' : 'create'} ${id}`;
    if (old.metadata.uid !== now.metadata.uid) return `replace ${id}`;
    return specDifferences(old, now).length > 0 ? `update ${id}` : [];
  });
  const planned = report.changes.filter(({ kind }) => kind !== 'Thing');
  expect(planned.map(({ action, kind, name }) => `${action} ${kind} ${name}`).sort()).toEqual(
    happened.sort(),
  );
  for (const { kind, name, fields } of planned.filter(
    ({ action, kind }) => action === 'update' && kind !== 'Secret',
  )) {
    const real = specDifferences(before.get(`${kind} ${name}`), after.get(`${kind} ${name}`))
      .map((each) => ({ ...each, path: pathText(each.path) }))
      .filter(({ path }) => !path.includes('content-hash'));
    expect(fields).toEqual(real);
  }
  return report;
}

async function running(script, input: unknown = null) {
  const here = await scripted.space();
  await here.markPodsReady();
  await here.thing(script, input);
  return here;
}

const web = (image: string, more = {}) => make.deployment('web', { image, ...more }, { replicas: 1 });

describe('what it lists is what the operator then writes', () => {
  test('for a new object, an unchanged one, and an edit that restarts pods and deletes a Secret', async () => {
    const here = await scripted.space();
    await here.markPodsReady();
    const first = [
      make.configMap('a', { k: '1' }),
      make.secret('s', { key: 'first-value' }),
      web('app:1'),
      make.service('web', { app: 'web' }),
    ];
    const created = await planAndApply(here, thing(applyInput, first));
    expect(created).toMatchObject({
      code: 2,
      exitCode: 2,
      formatVersion: 1,
      operator: 'scripted',
      problems: [],
    });
    expect(created.stderr).toContain(`Planning against the context ${created.context}`);
    expect(await plan(here)).toMatchObject({ code: 0, objects: 1, changes: [], problems: [] });
    expect(await plan(here, thing(applyInput, first))).toMatchObject({ code: 0, changes: [] });

    const edited = await planAndApply(
      here,
      thing(applyInput, [make.configMap('a', { j: '2' }), web('app:2'), first[3]]),
    );
    expect(listed(edited)).toEqual([
      'delete Secret s destroys',
      'update ConfigMap a',
      'update Deployment web restarts',
      'update Thing t',
    ]);
    expect(edited.code).toBe(3);
    expect(edited.changes.find(({ name }) => name === 'web')).toMatchObject({
      for: { kind: 'Thing', name: 't' },
      fields: [{ path: 'spec.template.spec.containers[name=main].image', before: 'app:1', after: 'app:2' }],
    });
  });

  test('for a Job that is replaced, and a Deployment that waits for it', async () => {
    const release = (image: string) => [
      withOptions(make.job('migrate', { image }), { replace: true }),
      withOptions(web(image), { after: [0] }),
    ];
    const here = await running(applyWithOptions, release('app:1'));
    await here.waitFor(Job, 'migrate');
    await scripted.rest();
    const waiting = await plan(here);
    expect(waiting).toMatchObject({
      code: 1,
      problems: [{ type: 'unplanned', message: expect.stringContaining('Deployment web') }],
    });
    await here.finishJob('migrate');
    await here.ready();

    const report = await planAndApply(here, thing(applyWithOptions, release('app:2')), async () => {
      await here.waitFor(Job, 'migrate', (job) => job.spec.template.spec.containers[0].image === 'app:2');
      await here.finishJob('migrate');
    });
    expect(listed(report)).toEqual([
      'replace Job migrate runs',
      'update Deployment web restarts',
      'update Thing t',
    ]);
    expect(report.changes.find(({ kind }) => kind === 'Job').fields).toEqual([
      { path: 'spec.template.spec.containers[name=main].image', before: 'app:1', after: 'app:2' },
    ]);
  });

  test('for a StatefulSet that is replaced and keeps its claim, and then goes with it', async () => {
    const set = (serviceName: string) => {
      const manifest = make.statefulSet('db', { app: 'db' });
      return [withOptions({ ...manifest, spec: { ...manifest.spec, serviceName } }, { replace: true })];
    };
    const here = await running(applyWithOptions, set('a'));
    await here.ready();
    const replaced = await plan(here, thing(applyWithOptions, set('b')));
    expect(replaced.problems).toEqual([]);
    expect([replaced.code, listed(replaced)]).toEqual([
      2,
      ['replace StatefulSet db restarts', 'update Thing t'],
    ]);
    const dropped = await planAndApply(here, thing(applyWithOptions, []), () =>
      eventually(async () => (await snapshot(here)).has('PersistentVolumeClaim data-db-0')).toBe(false),
    );
    expect([dropped.code, listed(dropped)]).toEqual([
      3,
      ['delete PersistentVolumeClaim data-db-0 destroys', 'delete StatefulSet db destroys', 'update Thing t'],
    ]);
  });

  test('for a password that rotates, whose values show nowhere', async () => {
    const script = async ({ ctx, input, make, randomUUID }) => {
      const { current } = await ctx.generated('login', {
        keys: ['password'],
        revision: input,
        generate: () => ({ password: `pw-${randomUUID()}` }),
      });
      const env = [{ name: 'URL', value: `db?p=${current.password}` }];
      await ctx.apply([
        make.secret('login', { user: 'admin-user' }),
        make.deployment('web', { env }, { replicas: 1 }),
      ]);
    };
    const here = await scripted.space();
    await here.markPodsReady();
    const created = await planAndApply(here, thing(script, 1));
    const rotated = await plan(here, thing(script, 2));
    expect(listed(rotated)).toEqual([
      'update Deployment web restarts',
      'update Secret login',
      'update Thing t',
    ]);
    for (const { changes } of [created, rotated]) {
      const text = JSON.stringify(changes.filter(({ kind }) => kind !== 'Thing'));
      expect(text).toContain('[redacted]');
      expect(text).not.toMatch(new RegExp(`pw-|${btoa('pw-')}|admin-user|${btoa('admin-use')}`));
    }
  });
});

test('a refusal shows, and does not count once the object has it anyway', async () => {
  const here = await running(applyInput, [make.configMap('a')]);
  await here.ready();
  const bad = [make.configMap('a', { 'no spaces': '' })];
  const refusal = { type: 'refused', object: { name: 't' }, message: expect.stringContaining('no spaces') };
  expect(await plan(here, thing(applyInput, bad))).toMatchObject({
    code: 1,
    problems: [{ ...refusal, isNew: true }],
  });
  await here.edit(bad);
  await here.reason('WriteRejected');
  expect(await plan(here)).toMatchObject({ code: 0, problems: [{ ...refusal, isNew: false }] });
});

test('children in a Namespace that does not exist yet are listed as not tried', async () => {
  const here = await scripted.space();
  const children = [
    { kind: 'Namespace', metadata: { name: 'planned' } },
    { kind: 'ConfigMap', metadata: { namespace: 'planned', name: 'a' } },
  ];
  const { code, changes } = await plan(here, thing(applyInput, children, 'Spread'));
  expect([code, changes.map(({ kind, unchecked }) => [kind, unchecked])]).toEqual([
    2,
    [
      ['Spread', undefined],
      ['Namespace', undefined],
      ['ConfigMap', 'the Namespace planned does not exist yet'],
    ],
  ]);
  expect([await here.get(kinds.Namespace, 'planned'), await here.list(Spread)]).toEqual([undefined, []]);
});

test('a deleted object that waits for its cleanup goes in the plan, with its children, and stays in the cluster', async () => {
  const here = await scripted.space();
  const spec = {
    reconcile: `${({ ctx, make }) => ctx.apply([make.secret('s', { a: 'b' })])}`,
    finalize: `${({ ctx }) => ({ ready: ctx.isPlan })}`,
  };
  await here.create(Booking, { metadata: { name: 't' }, spec });
  await here.waitForReady(Booking, 't');
  await here.delete(Booking, 't', { wait: false });
  await scripted.rest();
  expect(listed(await plan(here))).toEqual(['delete Booking t', 'delete Secret s destroys']);
  expect(await here.names(Secret)).toEqual(['s']);
});

test("a new version is planned with its own CRDs' defaults, fields and kinds", async () => {
  const script = ({ ctx, thing, make }) =>
    ctx.apply([make.configMap('a', { tier: thing.spec.tier ?? 'none' })]);
  const here = await running(script);
  await here.ready();
  const next = ['--entry=test/fixtures/next-main.ts'];
  const upgraded = await plan(here, undefined, next);
  expect(upgraded.changes.map(({ fields }) => fields)).toEqual([
    [{ path: 'status.tier', after: 'lead' }],
    [{ path: 'data.tier', before: 'none', after: 'lead' }],
  ]);
  expect(upgraded.notes.join()).toMatch(/Thing is outdated.*Novelty is missing/);

  const novelty = (tier) => ({
    ...thing(() => undefined, null, 'Novelty'),
    spec: { reconcile: '() => {}', tier },
  });
  expect(listed(await plan(here, novelty('gold'), next))).toContain('create Novelty t');
  await expect(plan(here, novelty('tin'), next)).rejects.toThrow('spec.tier of the Novelty is not valid');
});

test("the flags come from the operator's Deployment, from a file, or from the command line", async () => {
  const here = await running(applyInput, [make.configMap('a')]);
  await here.ready();
  const deployment = (args: string[]) => {
    const manifest = make.deployment('scripted', { args }, {}, { app: 'scripted' });
    const metadata = {
      name: 'scripted',
      namespace: here.namespace,
      labels: { 'app.kubernetes.io/name': 'scripted' },
    };
    return { ...manifest, apiVersion: 'apps/v1', metadata };
  };
  const labelsIn = ({ changes }) => changes.flatMap(({ fields }) => fields.map(({ path }) => path));
  await here.create(Deployment, deployment(['--label=live=1']));
  onTestFinished(() => here.delete(Deployment, 'scripted'));
  expect(labelsIn(await plan(here, undefined, [ENTRY, '--', '--label=typed=1']))).toEqual([
    'metadata.labels.live',
    'metadata.labels.typed',
  ]);
  expect(labelsIn(await plan(here, deployment(['--label=file=1'])))).toEqual(['metadata.labels.file']);
});

test("a secret setting comes from the shell or else from the install's Secret, and shows nowhere", async () => {
  const here = await running(applyInput, [make.configMap('a', { old: 'stored-token' })]);
  await here.ready();
  const { namespace } = here;
  const VARIABLE = 'OPERATOR_SETTING_API_TOKEN';
  const env = [{ name: VARIABLE, valueFrom: { secretKeyRef: { name: 'api', key: 'token' } } }];
  const metadata = { name: 'scripted', namespace, labels: { 'app.kubernetes.io/name': 'scripted' } };
  await here.create(Deployment, { ...make.deployment('scripted', { env }), metadata });
  onTestFinished(() => here.delete(Deployment, 'scripted'));
  const input = JSON.stringify(
    thing(({ ctx, make }) => {
      const { apiToken: value } = ctx.settings;
      return ctx.apply([
        make.configMap('a', { url: `https://api/?key=${value}`, length: `${value.length}` }),
        make.deployment('web', { env: [{ name: 'TOKEN', value }] }),
      ]);
    }),
  );
  const args = ['plan', '-n', namespace, '-f', '-', ENTRY];
  const { kubeconfig } = scripted.cluster;
  const lacking = (obstacle: string) => ({
    code: 1,
    changes: [],
    problems: [
      {
        type: 'unplanned',
        message: expect.stringContaining(`${obstacle} Secret ${namespace}/api. Export ${VARIABLE}.`),
      },
    ],
  });
  expect(await reportOf(kubeconfig, args, { input })).toMatchObject(lacking('there is no'));

  await here.create(Secret, make.secret('api', { token: 'stored-token\n' }));
  await here.kubectl('create role viewer --verb=list --resource=deployments');
  await here.kubectl(`create rolebinding viewer --role=viewer --serviceaccount=${namespace}:viewer`);
  await here.kubectl('create serviceaccount viewer');
  const { plane } = scripted.rig;
  const user = { token: await plane.tokenFor(namespace, 'viewer') };
  const [stored, exported, forbidden] = await Promise.all([
    reportOf(kubeconfig, args, { input }),
    command(kubeconfig, args, { input, env: { ...process.env, [VARIABLE]: 'exported-token' } }),
    reportOf(plane.writeKubeconfig(namespace, { user }), args, { input }),
  ]);
  expect(stored).toMatchObject({ code: 2, notes: [] });
  expect(stored.changes.flatMap(({ fields }) => fields)).toContainEqual({ path: 'data.length', after: '12' });
  expect(exported.stdout).toContain('+ data.length: "14"');
  for (const { stdout, stderr } of [stored, exported]) {
    expect(stdout).toContain('https://api/?key=[redacted]');
    expect(stdout + stderr).not.toMatch(/(stored|exported)-token/);
  }
  expect(forbidden).toMatchObject(lacking('you may not read the'));
});

describe('side effects', () => {
  test('outside calls, programs and writes of its own are refused, and each such object is not fully planned', async () => {
    let requests = 0;
    const server = createServer((_, response) => response.end(`${++requests}`)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close());
    const here = await scripted.space();
    const input = {
      port: server.address().port,
      file: join(scratchFolder(), 'touched'),
      namespace: here.namespace,
    };
    const own = `const { clusters, users } = JSON.parse(process.getBuiltinModule('fs').readFileSync(process.env.KUBECONFIG));
      const own = (path, init) => fetch(clusters[0].cluster.server + '/api/v1/namespaces/' + input.namespace + path,
        { ...init, headers: { authorization: 'Bearer ' + users[0].user.token, 'content-type': 'application/json' } });`;
    const attempts = {
      fetch: 'await fetch(`http://127.0.0.1:${input.port}`)',
      socket:
        "await new Promise((_, reject) => process.getBuiltinModule('net').connect(input.port).on('error', reject))",
      program: "process.getBuiltinModule('child_process').execFileSync('touch', [input.file])",
      spawned: "process.getBuiltinModule('child_process').spawn('touch', [input.file])",
      write: `await own('/configmaps', { method: 'POST', body: '{"metadata":{"name":"own"}}' })`,
      exec: "await own('/pods/a/exec?command=sh')",
      read: "if (!(await own('/configmaps')).ok) return",
      skips: 'if (!ctx.isPlan) await fetch(`http://127.0.0.1:${input.port}`)',
    };
    // Each swallows the error, as a careless controller would.
    const items = Object.entries(attempts).map(([name, attempt]) => ({
      ...thing(
        `async ({ ctx, input, make, name }) => { ${own} try { ${attempt}; } catch {} console.log('noise'); await ctx.apply([make.configMap(name)]); }`,
        input,
      ),
      metadata: { name },
    }));
    const report = await plan(here, { kind: 'List', items });
    expect(report.code).toBe(1);
    expect(
      Object.fromEntries(
        report.problems.map(({ object, type, message }) => [
          object?.name,
          `${type}: ${/tried to (\w+ \w+)/.exec(message)[1]}`,
        ]),
      ),
    ).toEqual({
      fetch: 'unplanned: connect to',
      socket: 'unplanned: connect to',
      program: 'unplanned: run touch',
      spawned: 'unplanned: run touch',
      write: 'unplanned: send POST',
      exec: 'unplanned: send GET',
    });
    expect(listed(report).filter((each) => each.includes('ConfigMap'))).toEqual([
      'create ConfigMap read',
      'create ConfigMap skips',
    ]);
    expect([
      requests,
      existsSync(input.file),
      await here.names(ConfigMap),
      await here.names(Thing),
      await here.names(kinds.Event),
    ]).toEqual([0, false, [], [], []]);
  });

  test("a kubeconfig's login program runs, and a right that its user lacks makes the plan incomplete", async () => {
    const here = await running(applyInput, [make.configMap('a')]);
    await here.ready();
    await here.kubectl('create serviceaccount viewer');
    await here.kubectl(`create clusterrole ${here.namespace} --verb=get,list --resource=*.*`);
    await here.kubectl(
      `create clusterrolebinding ${here.namespace} --clusterrole=${here.namespace} --serviceaccount=${here.namespace}:viewer`,
    );
    const { plane } = scripted.rig;
    const login = join(scratchFolder(), 'login.cjs');
    const status = { token: await plane.tokenFor(here.namespace, 'viewer') };
    writeFileSync(login, `console.log(${JSON.stringify(JSON.stringify({ status }))})`);
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: [login] };
    const kubeconfig = plane.writeKubeconfig(here.namespace, { user: { exec } });
    const report = await plan(here, undefined, [ENTRY, '--', '--label=new=1'], kubeconfig);
    expect(report).toMatchObject({
      code: 1,
      problems: [{ type: 'unplanned', message: expect.stringContaining('same rights as a write') }],
    });
  });
});

test('an edit to a child in a file is planned with its repair', async () => {
  const here = await running(applyInput, [make.configMap('a', { k: '1' })]);
  await here.ready();
  await scripted.rest();
  const edited = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'a' },
    data: { k: '2', more: 'x' },
  };
  const { changes } = await plan(here, edited);
  expect(changes.flatMap(({ fields }) => fields)).toEqual([{ path: 'data.more', after: 'x' }]);
});

test('a controller that writes and then waits for a timer is not fully planned', async () => {
  const here = await scripted.space();
  const script = async ({ ctx, Duration }) => {
    await ctx.generated('key', 'key', () => 'value');
    return { requeueAfter: Duration.seconds(5) };
  };
  expect(await plan(here, thing(script))).toMatchObject({
    code: 1,
    problems: [{ type: 'unplanned', message: expect.stringContaining('a plan does not wait') }],
  });
});

test('a value that only the old code has copied from a Secret is not shown as it goes', async () => {
  const here = await running(applyInput, [make.configMap('a', { url: 'db://app:copied-value@db' })]);
  await here.create(Secret, { metadata: { name: 'source' }, stringData: { password: 'copied-value' } });
  await here.ready();
  const { changes } = await plan(here, thing(applyInput, [make.configMap('a', { url: 'db://db' })]));
  expect(changes.find(({ kind }) => kind === 'ConfigMap').fields).toEqual([
    { path: 'data.url', before: 'db://app:[redacted]@db', after: 'db://db' },
  ]);
});

test('a namespace that does not exist is an error, and not a plan with no change', () =>
  expect(plan({ namespace: 'nosuch' })).rejects.toThrow('nosuch'));

test('a mistake in a file is an error that names it', async () => {
  const here = await scripted.space();
  const good = thing(applyInput, []);
  await expect(plan(here, { ...good, kind: 'Thnig' })).rejects.toThrow('uses no Thnig of example.com/v1');
  await expect(plan(here, { ...good, spec: { ...good.spec, inptu: '' } })).rejects.toThrow(
    'unknown field "spec.inptu"',
  );
  await expect(plan(here, { apiVersion: 'v1', kind: 'Node', metadata: { name: 'a' } })).rejects.toThrow(
    'no object of a kind',
  );
});

test('as text, it shows the lines that differ, and nothing in it can drive a terminal', async () => {
  const here = await running(applyInput, [
    make.configMap('a', { file: 'one\ntwo\nthree\n' }),
    make.claim('data'),
  ]);
  await here.waitFor(PersistentVolumeClaim, 'data');
  await scripted.rest();
  const input = JSON.stringify(thing(applyInput, [make.configMap('a', { file: 'one\n\x1b[2J2\nthree\n' })]));
  const { code, stdout } = await command(
    scripted.cluster.kubeconfig,
    ['plan', ENTRY, '-n', here.namespace, '-f', '-'],
    { input },
  );
  const text = stdout.replaceAll(`${here.namespace}/`, '');
  expect(code).toBe(3);
  expect(text).toContain(
    '~ update ConfigMap a (for Thing t)\n    ~ data.file: from line 2\n        - two\n        + 2\n',
  );
  expect(text).toContain('Changes: 2 to update, 1 to delete.\nDestroys 1: PersistentVolumeClaim data');
  expect(text).not.toContain('\x1b');
});
