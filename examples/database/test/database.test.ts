import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Duration } from 'cdk8s';
import { kinds } from 'cdk8s-tictactoe/operator';
import { type TestNamespace, checkConversions, startCluster } from 'cdk8s-tictactoe/testing';
import { Database, DatabaseServer, DatabaseV1Alpha1 } from '../src/kinds.js';
import { operator } from '../src/operator.js';
import { sqlNameOf } from '../src/sql.js';
import { type Login, canLogIn, connect, query, startPostgres } from './postgres.js';

const postgres = await startPostgres();
const cluster = await startCluster({ operator, timeout: Duration.seconds(45) });
after(() => Promise.all([cluster.stop(), postgres.stop()]));

/** Every password that a test has seen, to look for in the logs. */
const passwords = new Set<string>();

async function addServer(name: string, { host, port, username, password }: Login): Promise<void> {
  const adminSecret = { namespace: 'default', name: `${name}-admin` };
  await cluster.create(kinds.Secret, { metadata: adminSecret, stringData: { username, password } });
  await cluster.create(DatabaseServer, {
    metadata: { name },
    spec: { host, port: Number(port), adminSecret },
  });
}

async function loginOf(
  team: TestNamespace,
  name: string | { namespace: string; name: string },
): Promise<Login> {
  const { data } = (await team.get(kinds.Secret, name)) ?? {};
  const [host, port, database, username, password] = ['host', 'port', 'database', 'username', 'password'].map(
    (key) => Buffer.from(data?.[key] ?? assert.fail(`The Secret has no ${key}.`), 'base64').toString(),
  );
  passwords.add(password);
  return { host, port, database, username, password };
}

async function addDatabase(
  team: TestNamespace,
  name: string,
  spec: { server?: string; deletionPolicy?: 'Delete' } = {},
): Promise<Login> {
  await team.create(Database, { metadata: { name }, spec: { server: 'main', ...spec } });
  await team.waitForReady(Database, name);
  return loginOf(team, name);
}

/** What has this name on the server. */
async function onServer(name: string): Promise<string[]> {
  const sql = `SELECT 'database' AS kind FROM pg_database WHERE datname = $1
               UNION SELECT 'role' FROM pg_roles WHERE rolname = $1 ORDER BY kind`;
  return (await query(postgres.superuser, sql, [name])).map(({ kind }) => kind);
}

/** For a change that no status reports. */
async function waitToLogIn(login: Login): Promise<void> {
  for (const deadline = Date.now() + 45_000; !(await canLogIn(login)); await sleep(100))
    assert.ok(Date.now() < deadline, 'The password does not work.');
}

await addServer('main', postgres.admin);

test('a plan against unchanged code has no change', async () => {
  await addDatabase(cluster, 'planned');
  await cluster.waitFor(DatabaseServer, 'main', ({ status }) => status.databases === 1);
  const args = ['plan', `--kubeconfig=${cluster.kubeconfig}`];
  assert.match((await promisify(execFile)('cdk8s-tictactoe', args)).stdout, /^No changes/m);
});

test("the Secret's values log in to a database that the role owns", async () => {
  await cluster.waitForReady(DatabaseServer, 'main');
  const login = await addDatabase(cluster, 'shop');
  await query(login, 'CREATE TABLE orders AS SELECT 1 AS id');
  assert.deepEqual(await query(login, 'TABLE orders'), [{ id: 1 }]);
  await assert.rejects(query(login, 'CREATE DATABASE more'), /permission denied/);
  await assert.rejects(cluster.patch(Database, 'shop', { spec: { server: 'other' } }), /cannot be changed/);
});

test('a Database whose server does not exist is refused, in either version', async () => {
  const manifest = { metadata: { name: 'typo' }, spec: { server: 'mian' } };
  await assert.rejects(cluster.create(Database, manifest), /There is no DatabaseServer mian/);
  await assert.rejects(cluster.create(DatabaseV1Alpha1, manifest), /There is no DatabaseServer mian/);
});

test('every Database converts both ways', () =>
  checkConversions(Database, { kept: ['spec.passwordRevision'] }));

test('a client of v1alpha1 can edit a Database, and its password stays', async () => {
  await cluster.create(DatabaseV1Alpha1, { metadata: { name: 'older' }, spec: { server: 'main' } });
  await cluster.patch(Database, 'older', { spec: { passwordRevision: 7 } });
  await cluster.waitForReady(Database, 'older');
  const login = await loginOf(cluster, 'older');

  await cluster.patch(DatabaseV1Alpha1, 'older', { spec: { keep: false } });
  const { spec } = await cluster.waitForReady(Database, 'older');
  assert.deepEqual(spec, { server: 'main', passwordRevision: 7, deletionPolicy: 'Delete' });
  assert.deepEqual(await loginOf(cluster, 'older'), login);
});

test('a new revision gives a new password, and the old one stops working', async () => {
  const old = await addDatabase(cluster, 'rotated');
  await cluster.patch(Database, 'rotated', { spec: { passwordRevision: 2 } });
  await cluster.waitForReady(Database, 'rotated');
  assert.ok(await canLogIn(await loginOf(cluster, 'rotated')));
  await assert.rejects(connect(old), /password authentication failed/);
});

test('a deleted Secret comes back with a password that works', async () => {
  const old = await addDatabase(cluster, 'lost');
  await cluster.delete(kinds.Secret, 'lost', { wait: false });
  await cluster.waitFor(
    kinds.Secret,
    'lost',
    ({ data }) => data?.host && data.password !== btoa(old.password),
  );
  await waitToLogIn(await loginOf(cluster, 'lost'));
  assert.equal(await canLogIn(old), false);
});

test('with Retain, a Database that is made again gets its data and its password back', async () => {
  await addDatabase(cluster, 'kept', { deletionPolicy: 'Delete' });
  await cluster.patch(Database, 'kept', { spec: { passwordRevision: 2 } });
  await cluster.waitForReady(Database, 'kept');
  const login = await loginOf(cluster, 'kept');
  await query(login, 'CREATE TABLE orders AS SELECT 1 AS id');

  // The hardest case: the operator has had no pass with Retain, and the garbage collector goes first.
  await cluster.stopOperator();
  await cluster.patch(Database, 'kept', { spec: { deletionPolicy: 'Retain' } });
  await cluster.kubectl(['delete', 'database', 'kept', '--cascade=foreground', '--wait=false']);
  await cluster.restartOperator();
  await cluster.waitForDeletion(Database, 'kept');
  assert.deepEqual(await loginOf(cluster, 'kept'), login);

  assert.deepEqual(await addDatabase(cluster, 'kept'), login);
  assert.deepEqual(await query(login, 'TABLE orders'), [{ id: 1 }]);
});

test('Delete drops the database, the role and the Secret, though a session is open', async () => {
  await addServer('super', postgres.superuser);
  for (const server of ['main', 'super']) {
    const login = await addDatabase(cluster, 'dropped', { server, deletionPolicy: 'Delete' });
    const session = await connect(login);
    await cluster.delete(Database, 'dropped');
    assert.deepEqual(await onServer(login.database), []);
    assert.equal(await cluster.get(kinds.Secret, 'dropped'), undefined);
    await assert.rejects(session.query('SELECT'));
  }
  await cluster.delete(DatabaseServer, 'super');
});

test('a DatabaseServer counts its Databases, and stays until the last has been cleaned up', async () => {
  const [blue, green] = [await cluster.newNamespace(), await cluster.newNamespace()];
  const counts = (count: number) =>
    cluster.waitFor(DatabaseServer, 'counted', ({ status }) => status.databases === count);
  await addServer('counted', postgres.admin);
  await counts(0);
  const { database } = await addDatabase(blue, 'shop', { server: 'counted', deletionPolicy: 'Delete' });
  await addDatabase(green, 'shop', { server: 'counted' });
  await counts(2);
  await cluster.delete(DatabaseServer, 'counted', { wait: false });
  await cluster.waitForReason(DatabaseServer, 'counted', 'InUse');
  await green.delete(Database, 'shop');
  await counts(1);
  await blue.delete(Database, 'shop');
  await cluster.waitForDeletion(DatabaseServer, 'counted');
  assert.deepEqual(await onServer(database), []);
});

test('deleting a namespace follows the policy of each Database in it', async () => {
  const team = await cluster.newNamespace();
  const dropped = await addDatabase(team, 'dropped', { deletionPolicy: 'Delete' });
  const kept = await addDatabase(team, 'kept');
  await cluster.delete(kinds.Namespace, team.namespace);
  assert.deepEqual(await onServer(dropped.database), []);
  assert.deepEqual(await onServer(kept.database), ['database', 'role']);
});

test('names that are reserved, long or alike each get a database that no other role can enter', async () => {
  const long = 'x'.repeat(252);
  const names = [
    ['pg', 'select'],
    ['a', 'b-c'],
    ['a', 'b.c'],
    ['a-b', 'c'],
    ['a-b', 'b-c'],
    ['a', `${long}1`],
    ['a', `${long}2`],
  ];
  for (const name of ['pg', 'a', 'a-b']) await cluster.create(kinds.Namespace, { metadata: { name } });
  const logins: Login[] = [];
  for (const [namespace, name] of names) {
    const metadata = { namespace, name };
    await cluster.create(Database, { metadata, spec: { server: 'main', deletionPolicy: 'Delete' } });
    await cluster.waitForReady(Database, metadata);
    logins.push(await loginOf(cluster, metadata));
  }
  assert.equal(new Set(logins.map(({ database }) => database)).size, names.length);
  for (const login of logins) {
    assert.deepEqual(await query(login, 'SELECT current_database() AS name'), [{ name: login.database }]);
    for (const { database } of logins.filter((other) => other !== login))
      await assert.rejects(connect({ ...login, database }), /permission denied for database/);
  }
  for (const [namespace, name] of names) await cluster.delete(Database, { namespace, name });
});

test('a password that someone puts in the Secret is never SQL', async () => {
  const login = await addDatabase(cluster, 'quoted');
  const password = `x' SUPERUSER; -- \\ "é`;
  await cluster.patch(kinds.Secret, 'quoted', { stringData: { password } });
  await waitToLogIn({ ...login, password });
  assert.deepEqual(await query({ ...login, password }, 'SHOW is_superuser'), [{ is_superuser: 'off' }]);
});

for (const kind of ['role', 'database']) {
  test(`a ${kind} that the operator did not make is neither taken nor dropped`, async () => {
    const metadata = { namespace: 'default', name: `their-${kind}` };
    const name = sqlNameOf(metadata);
    await query(postgres.admin, `CREATE ${kind} ${name}`);
    await cluster.create(Database, { metadata, spec: { server: 'main', deletionPolicy: 'Delete' } });
    const { status } = await cluster.waitForReason(Database, metadata, 'NameTaken');
    assert.match(status.conditions?.[0]?.message ?? '', new RegExp(name));
    assert.equal(await cluster.get(kinds.Secret, metadata), undefined);
    await cluster.delete(Database, metadata);
    assert.deepEqual(await onServer(name), [kind]);
  });
}

test('a pass alters a database only if it is closed, or open to every role', async () => {
  const { database } = await addDatabase(cluster, 'steady');
  const alterations = () => postgres.log().split(`REVOKE ALL ON DATABASE "${database}"`).length - 1;
  const rotate = async (passwordRevision: number) => {
    await cluster.patch(Database, 'steady', { spec: { passwordRevision } });
    await cluster.waitForReady(Database, 'steady');
  };
  await rotate(2);
  assert.equal(alterations(), 1);
  await query(postgres.superuser, `GRANT CONNECT ON DATABASE ${database} TO PUBLIC`);
  await rotate(3);
  assert.equal(alterations(), 2);
});

test('a database that has been given to another role is not dropped', async () => {
  const { database } = await addDatabase(cluster, 'given', { deletionPolicy: 'Delete' });
  await query(postgres.superuser, `ALTER DATABASE ${database} OWNER TO postgres`);
  await cluster.delete(Database, 'given');
  assert.deepEqual(await onServer(database), ['database']);
});

test("a stranger's Secret of that name is left alone", async () => {
  const metadata = { namespace: 'default', name: 'taken' };
  await cluster.create(kinds.Secret, { metadata, stringData: { password: 'theirs' } });
  await cluster.create(Database, { metadata, spec: { server: 'main', deletionPolicy: 'Delete' } });
  await cluster.waitForReason(Database, metadata, 'NameConflict');
  assert.deepEqual(await onServer(sqlNameOf(metadata)), []);
  await cluster.delete(Database, metadata);
  assert.deepEqual((await cluster.get(kinds.Secret, metadata))?.data, { password: btoa('theirs') });
});

test('a Database says what is wrong with its server, until that is put right', async () => {
  passwords.add('not-the-password');
  await addServer('late', { ...postgres.admin, password: 'not-the-password' });
  await cluster.create(Database, { metadata: { name: 'early' }, spec: { server: 'late' } });
  await cluster.waitForReason(DatabaseServer, 'late', 'LoginRefused');
  await cluster.waitForReason(Database, 'early', 'LoginRefused');
  await cluster.patch(kinds.Secret, 'late-admin', { data: { password: null } });
  await cluster.waitForReason(Database, 'early', 'AdminSecretMissing');
  await cluster.patch(kinds.Secret, 'late-admin', { stringData: { password: postgres.admin.password } });
  await cluster.waitForReady(Database, 'early');

  // With its server gone for good, Retain is the way to let a Database go.
  await cluster.patch(kinds.Secret, 'late-admin', { data: { password: null } });
  await cluster.waitForReason(Database, 'early', 'AdminSecretMissing');
  await cluster.delete(DatabaseServer, 'late', { wait: false });
  await cluster.patch(Database, 'early', { spec: { deletionPolicy: 'Delete' } });
  await cluster.delete(Database, 'early', { wait: false });
  await cluster.waitForReason(Database, 'early', 'AdminSecretMissing');
  await cluster.patch(Database, 'early', { spec: { deletionPolicy: 'Retain' } });
  await cluster.waitForDeletion(DatabaseServer, 'late');
});

test('a server that never answers times out, and a Database that never reached it can go', async (t) => {
  const silent = createServer((socket) => socket.on('error', () => {}).resume());
  t.after(() => silent.close());
  await once(silent.listen(0, postgres.host), 'listening');
  const address = silent.address();
  assert.ok(address && typeof address === 'object');
  await addServer('silent', { ...postgres.admin, port: `${address.port}` });
  await cluster.create(Database, {
    metadata: { name: 'unborn' },
    spec: { server: 'silent', deletionPolicy: 'Delete' },
  });
  const { status } = await cluster.waitForReason(Database, 'unborn', 'ServerUnreachable');
  assert.match(status.conditions?.[0]?.message ?? '', /timeout/);
  await cluster.delete(Database, 'unborn');
  await cluster.delete(DatabaseServer, 'silent');
});

test('a rotation and a delete wait for a server that is down', async () => {
  const old = await addDatabase(cluster, 'waiting');
  const { database } = await addDatabase(cluster, 'leaving', { deletionPolicy: 'Delete' });
  await postgres.stop();
  try {
    await cluster.patch(Database, 'waiting', { spec: { passwordRevision: 2 } });
    await cluster.delete(Database, 'leaving', { wait: false });
    for (const name of ['waiting', 'leaving'])
      await cluster.waitForReason(Database, name, 'ServerUnreachable');
    assert.deepEqual(await loginOf(cluster, 'waiting'), old);
  } finally {
    await postgres.start();
  }
  await cluster.waitForReady(Database, 'waiting');
  assert.deepEqual([await canLogIn(old), await canLogIn(await loginOf(cluster, 'waiting'))], [false, true]);
  await cluster.waitForDeletion(Database, 'leaving');
  assert.deepEqual(await onServer(database), []);
});

test("no password is in the operator's log, the server's log, a status or an Event", async () => {
  await addDatabase(cluster, 'quiet');
  assert.match(postgres.log(), /ALTER ROLE .* PASSWORD/);
  const objects = await cluster.kubectl(['get', 'databases,databaseservers,events', '-A', '-o', 'json']);
  const shown = cluster.operatorLog() + objects;
  for (const password of passwords) assert.ok(!(shown + postgres.log()).includes(password));
  assert.ok(!shown.includes(postgres.admin.password));
});

const { EXPLORE_SECONDS = '10', EXPLORE_SEEDS = '1' } = process.env;

for (const seed of EXPLORE_SEEDS.split(',').map(Number)) {
  test(`it comes through faults, with the seed ${seed}`, async () => {
    // Each restart of the operator would have a pass for every one of these.
    await cluster.kubectl(['delete', 'databases', '--all', '--all-namespaces']);
    await cluster.explore({
      // The explorer's own last steps delete it under Delete, and create it again.
      steps: {
        async create(run) {
          await query(await addDatabase(run, 'shop'), 'CREATE TABLE orders ()');
        },
        async rotate(run) {
          await run.patch(Database, 'shop', { spec: { passwordRevision: 2 } });
          await run.waitForReady(Database, 'shop');
          await query(await loginOf(run, 'shop'), 'TABLE orders');
        },
        retain: (run) => run.delete(Database, 'shop'),
        async reclaim(run) {
          await query(await addDatabase(run, 'shop', { deletionPolicy: 'Delete' }), 'TABLE orders');
        },
      },
      outside: async (run) => ({
        onServer: await onServer(sqlNameOf({ namespace: run.namespace, name: 'shop' })),
        canLogIn: await loginOf(run, 'shop').then(canLogIn, () => false),
      }),
      strict: true,
      timeLimit: Duration.seconds(Number(EXPLORE_SECONDS)),
      seed,
    });
  });
}
