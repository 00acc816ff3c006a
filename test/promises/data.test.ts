// Promises 1, 2 and 6: nothing is deleted on a guess, a generated value is stored first, and no secret shows.
import { randomBytes } from 'node:crypto';
import { afterEach, describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Thing } from '../fixtures/scripted.js';
import { applyInput, eventually, useScriptedCluster } from '../support/scripted-cluster.js';
import { serveWebhook } from '../support/webhook.js';

const { ConfigMap, Deployment, PersistentVolumeClaim: Claim, Secret, Service, StatefulSet } = kinds;
const scripted = useScriptedCluster({ workloadControllers: true });

afterEach(() => {
  scripted.rig.proxy.fault = () => undefined;
  scripted.rig.proxy.thawWatches();
});

const deletesIn = (here) => here.writes().filter((write) => write.startsWith('DELETE'));

async function limit(here, hard: object) {
  await here.create(kinds.ResourceQuota, { metadata: { name: 'quota' }, spec: { hard } });
  await here.waitFor(kinds.ResourceQuota, 'quota', ({ status }) => status?.used);
}

describe('a late or refused watch deletes nothing', () => {
  const claimByPlan = async ({ ctx, input, kinds, make }) => {
    const plan = await ctx.get(kinds.ConfigMap, input);
    await ctx.apply([plan?.data.storage === 'yes' && make.claim('data')]);
    return { ready: true };
  };

  async function withClaim(script = claimByPlan) {
    const here = await scripted.space();
    await here.create(ConfigMap, make.configMap('small', { storage: 'yes' }));
    await here.thing(script, 'small');
    await here.ready();
    return here;
  }

  test('when what the controller reads is not in the cache yet', async () => {
    const here = await withClaim();
    scripted.rig.proxy.freezeWatches('configmaps');
    await here.create(ConfigMap, make.configMap('large', { storage: 'yes' }));
    await here.edit('large');
    await here.ready();
    expect(deletesIn(here)).toEqual([]);
  });

  test('when the cache holds an older version of it', async () => {
    const here = await withClaim();
    await here.create(ConfigMap, make.configMap('large', { storage: 'no' }));
    await here.thing(({ ctx, kinds }) => ctx.get(kinds.ConfigMap, 'large'), null, 'other-reader');
    await here.ready('other-reader');
    scripted.rig.proxy.freezeWatches('configmaps');
    await here.patch(ConfigMap, 'large', { data: { storage: 'yes' } });
    await here.edit('large');
    await here.ready();
    expect(deletesIn(here)).toEqual([]);
  });

  test('when the controller takes a failed read for a missing object', async () => {
    const here = await withClaim(async ({ ctx, input, kinds, make }) => {
      const plan = await ctx.get(kinds.ConfigMap, input).catch(() => undefined);
      await ctx.apply([plan && make.claim('data')]);
      return { ready: true };
    });
    const isRead = ({ path }) => path.endsWith(`${here.namespace}/configmaps/large`);
    scripted.rig.proxy.fault = (exchange) => isRead(exchange) && { fail: 403 };
    await here.create(ConfigMap, make.configMap('large', {}));
    await here.edit('large');
    await eventually(() => scripted.rig.proxy.exchanges.filter(isRead).length).toBeGreaterThan(5);
    expect(deletesIn(here)).toEqual([]);
  });

  test('when the edit that dropped the child has already been undone', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, input, make, outside, sleep }) => {
      if (!input) await (outside('begun'), sleep(1500));
      await ctx.apply([input && make.claim('data')]);
      return { ready: true };
    }, true);
    await here.ready();
    await here.edit(false);
    await eventually(here.outside).toEqual(['begun']);
    scripted.rig.proxy.freezeWatches('things');
    await here.edit(true);
    await here.ready();
    expect(deletesIn(here)).toEqual([]);
  });
});

describe.concurrent('an old child stays until the new ones are there', () => {
  test('if the new one is refused, and then goes with a log line and an Event', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [make.configMap('hash-1', { good: '' })]);
    await here.ready();
    await here.edit([make.configMap('hash-2', { 'bad key': '' })]);
    expect(await here.reason('WriteRejected')).toContain('bad key');
    expect(await here.names(ConfigMap)).toEqual(['hash-1']);

    await here.edit([make.configMap('hash-3')]);
    await here.ready();
    const said = 'Deleted the ConfigMap hash-1, because the controller no longer lists it.';
    expect(await here.names(ConfigMap)).toEqual(['hash-3']);
    expect(here.logLines()).toContainEqual(expect.objectContaining({ level: 'info', msg: said }));
    await eventually(() => here.events('Deleted')).toEqual([said]);
  });

  test.each(['a stranger', 'another owner'])('if %s has the new name', async (holder) => {
    const here = await scripted.space();
    if (holder === 'a stranger') await here.create(Deployment, make.deployment('taken'));
    else await here.thing(applyInput, [make.deployment('taken')], 'other').then(() => here.ready('other'));
    await here.thing(applyInput, [make.deployment('old')]);
    await here.ready();
    await here.edit([make.deployment('taken')]);
    await here.reason('NameConflict');
    expect(await here.names(Deployment)).toEqual(['old', 'taken']);
  });

  test('if a second apply follows one that prunes', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, input, make }) => {
      if (input) await ctx.apply([make.configMap('a')]);
      await ctx.apply([make.claim('data')]);
    });
    await here.waitFor(Claim, 'data');
    await here.edit(true);
    await here.reason('InvalidChild');
    expect(deletesIn(here)).toEqual([]);
  });

  test('if it holds data, and the controller throws after its apply', async () => {
    const here = await scripted.space();
    await here.thing(
      async ({ ctx, input }) => {
        await ctx.apply(input);
        if (input.length === 0) throw new Error('half done');
      },
      [make.claim('data')],
    );
    await here.waitFor(Claim, 'data');
    await here.edit([]);
    await here.reason('ReconcileError');
    expect(deletesIn(here)).toEqual([]);
  });
});

describe.concurrent('an old child that is itself in the way', () => {
  test('goes when owners pass names around in a circle', async () => {
    const here = await scripted.space();
    const owners = ['a', 'b', 'c'];
    for (const owner of owners) await here.thing(applyInput, [make.configMap(owner, { owner })], owner);
    for (const owner of owners) await here.ready(owner);
    for (const [index, owner] of owners.entries())
      await here.edit([make.configMap(owners[(index + 1) % 3], { owner })], owner);
    for (const owner of owners) await here.ready(owner);
    const held = await Promise.all(owners.map((name) => here.get(ConfigMap, name)));
    expect(held.map(({ data }) => data.owner)).toEqual(['c', 'a', 'b']);
  });

  test('goes when it has the node port', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [make.service('old', { a: 'b' }, 31234), make.configMap('bystander')]);
    await here.ready();
    await here.edit([make.service('new', { a: 'b' }, 31234)]);
    await here.ready();
    expect(await here.names(Service)).toEqual(['new']);
    expect(
      here
        .writes()
        .filter((write) => /DELETE|services\/new/.test(write))
        .slice(-2),
    ).toEqual(['PATCH services/new', 'DELETE configmaps/bystander']);
  });

  test('goes when it fills the quota', async () => {
    const here = await scripted.space();
    await limit(here, { 'count/secrets': '1' });
    await here.thing(applyInput, [make.secret('old')]);
    await here.ready();
    await here.edit([make.secret('new')]);
    await here.ready();
    expect(await here.names(Secret)).toEqual(['new']);
  });

  test('stays if a stranger has another node port that the new one wants', async () => {
    const here = await scripted.space();
    const wanted = make.service('new', { a: 'b' });
    const ports = [31301, 31302].map((port) => ({ name: `p${port}`, port, nodePort: port }));
    await here.create(Service, make.service('stranger', { a: 'b' }, 31302));
    await here.thing(applyInput, [make.service('old', { a: 'b' }, 31301)]);
    await here.ready();
    await here.edit([{ ...wanted, spec: { ...wanted.spec, type: 'NodePort', ports } }]);
    expect(await here.reason('WriteRejected')).toContain('31302');
    expect(deletesIn(here)).toEqual([]);
  });

  test('stays if the new one is over a second limit of the quota', async () => {
    const here = await scripted.space();
    await limit(here, { services: '1', 'services.nodeports': '0' });
    await here.thing(applyInput, [make.service('old', { a: 'b' })]);
    await here.ready();
    await here.edit([make.service('new', { a: 'b' }, 31303)]);
    await here.reason('WriteRejected');
    expect(deletesIn(here)).toEqual([]);
  });

  test('stays if it is a claim, and the owner says so', async () => {
    const here = await scripted.space();
    await limit(here, { persistentvolumeclaims: '1' });
    await here.thing(applyInput, [make.claim('old')]);
    await here.waitFor(Claim, 'old');
    await here.edit([make.claim('new')]);
    expect(await here.reason('WriteRejected')).toMatch(
      /exceeded quota.*PersistentVolumeClaim old.*holds data/,
    );
    expect(deletesIn(here)).toEqual([]);
  });

  test("a StatefulSet that selects its former owner's pods is replaced, and keeps its claims", async () => {
    const here = await scripted.space();
    const script = ({ ctx, make }) => ctx.apply([make.statefulSet('db', ctx.labels)]);
    await here.thing(script);
    const claim = await here.waitFor(Claim, 'data-db-0', ({ metadata }) => metadata.ownerReferences);
    await here.kubectl('delete thing t --cascade=orphan');
    const { uid } = (await here.thing(script)).metadata;
    await here.waitFor(kinds.Pod, 'db-0', ({ metadata }) => metadata.labels['scripted/owner-uid'] === uid);
    expect((await here.get(StatefulSet, 'db')).spec.replicas).toBe(1);
    const { metadata } = await here.get(Claim, 'data-db-0');
    expect([metadata.uid, metadata.deletionTimestamp]).toEqual([claim.metadata.uid, undefined]);
    await eventually(() => here.events('Deleted')).toEqual([expect.stringContaining('StatefulSet db')]);
  });
});

/** As in the tutorial: the password goes into a Secret, and then to a database. */
const login = async ({ ctx, input, make, outside, randomUUID }) => {
  const { name = 'login', before = [], more } = input ?? {};
  const password = await ctx.generated(name, 'password', randomUUID);
  await ctx.apply([...before, make.secret(name, { password, user: 'app' }, more)]);
  outside(password);
};

const stored = async (here, name = 'login') => atob((await here.get(Secret, name)).data.password);

describe.concurrent('a generated value', () => {
  test("is not handed out while a stranger's Secret has its name", async () => {
    const here = await scripted.space();
    await here.create(Secret, make.secret('login', { password: 'theirs' }));
    await here.thing(login);
    await here.reason('NameConflict');
    expect(here.outside()).toEqual([]);
    await here.delete(Secret, 'login');
    await here.ready();
    expect(new Set(here.outside())).toEqual(new Set([await stored(here)]));
  });

  test('is the stored one in every retry, though an earlier child is refused', async () => {
    const here = await scripted.space();
    await here.thing(login, { before: [make.configMap('bad', { 'bad key': '' })] });
    await eventually(() => here.outside().length).toBeGreaterThan(3);
    expect(new Set(here.outside())).toEqual(new Set([await stored(here)]));
  });

  test.each(['throws', 'waits'])('stays when the controller %s before it asks for it', async (how) => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, input, randomUUID }) => {
      await ctx.apply([]);
      if (input === 'throws') throw new Error('down');
      if (input === 'waits') return { ready: false };
      if (input !== 'done') await ctx.generated('login', 'password', randomUUID);
    });
    await here.ready();
    await here.edit(how);
    await here.reason(how === 'throws' ? 'ReconcileError' : 'Progressing');
    expect(deletesIn(here)).toEqual([]);
    await here.edit('done');
    await here.waitForDeletion(Secret, 'login');
  });

  test("keeps its Secret's type while another tool's key would be lost, and names that", async () => {
    const here = await scripted.space();
    await here.thing(login).then(() => here.ready());
    await here.patch(Secret, 'login', { data: { theirs: btoa('x') } });
    await here.edit({ more: { type: 'example.com/x' } });
    expect(await here.reason('WriteRejected')).toContain('its key theirs');
    expect(deletesIn(here)).toEqual([]);
  });

  test('that was restored by hand is used once it has the label that the message gives', async () => {
    const here = await scripted.space();
    await here.create(Secret, make.secret('login', { password: 'restored' }));
    await here.thing(login);
    const [label] = /scripted\/owner-uid=[-\w]+/.exec(await here.reason('NameConflict'));
    await here.kubectl(`label secret login ${label}`);
    await here.ready();
    expect(await stored(here)).toBe('restored');
  });

  test('is the same in two calls, and stays though no apply lists it', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, outside, randomUUID }) => {
      const keys = ['password', 'password', 'token'];
      outside(await Promise.all(keys.map((key) => ctx.generated('login', key, randomUUID))));
      await ctx.apply([]);
    });
    await here.ready();
    const { password, token } = (await here.get(Secret, 'login')).data;
    expect(here.outside()[0]).toEqual([password, password, token].map(atob));
  });

  test('that an administrator has replaced with random bytes stays those bytes', async () => {
    const here = await scripted.space();
    await here.thing(login);
    await here.ready();
    const password = Buffer.concat([Buffer.of(0xff), randomBytes(31)]).toString('base64');
    await here.patch(Secret, 'login', { data: { password, user: btoa('edited') } });
    const repaired = await here.waitFor(Secret, 'login', ({ data }) => atob(data.user) === 'app');
    expect(repaired.data.password).toBe(password);
  });

  test.each([
    ['Secret', (here) => here.delete(Secret, 'login')],
    ['key', (here) => here.patch(Secret, 'login', { data: { password: null } })],
  ])('whose %s is deleted is made anew, with a Warning', async (_, remove) => {
    const here = await scripted.space();
    await here.thing(login);
    await here.ready();
    expect(await here.events('ValueRegenerated')).toEqual([]);
    await remove(here);
    await eventually(() => new Set(here.outside()).size).toBe(2);
    expect(here.outside().at(-1)).toBe(await stored(here));
    await eventually(() => here.events('ValueRegenerated')).toEqual([
      expect.stringContaining('Secret login'),
    ]);
  });

  test.each([
    { type: 'kubernetes.io/basic-auth' },
    { immutable: true },
    { type: 'example.com/x', immutable: true },
  ])('can be applied in a Secret with %j', async (more) => {
    const here = await scripted.space();
    await here.thing(login, { more });
    await here.ready();
    expect(await here.list(Secret)).toMatchObject([more]);
    expect(new Set(here.outside())).toEqual(new Set([await stored(here)]));
  });

  test('is not wrapped again in every pass', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, make, randomUUID }) => {
      const url = await ctx.generated('login', 'url', randomUUID);
      await ctx.apply([make.secret('login', { url: `postgres://app:${url}@db` })]);
    });
    expect(await here.reason('InvalidChild')).toContain('under another key');
  });

  test('lets two owners swap the names of their Secrets', async () => {
    const here = await scripted.space();
    for (const name of ['a', 'b']) await here.thing(login, { name }, name).then(() => here.ready(name));
    await Promise.all([here.edit({ name: 'b' }, 'a'), here.edit({ name: 'a' }, 'b')]);
    for (const name of ['a', 'b']) await here.ready(name);
    const usedBy = (name) => here.logLines().filter((line) => line.outside && line.key.endsWith(`/${name}`));
    expect(await here.names(Secret)).toEqual(['a', 'b']);
    for (const [owner, secret] of ['ab', 'ba']) {
      const used = [...new Set(usedBy(owner).map(({ outside }) => outside))];
      expect(used.slice(1)).toEqual([await stored(here, secret)]);
    }
  });
});

test.each([1, 2, 3, 4, 5])(
  'a generated value survives a kill after write %i of a typed Secret',
  async (count) => {
    const here = await scripted.space();
    const { proxy, operator } = scripted.rig;
    const { promise: killed, resolve } = withResolvers();
    let writes = 0;
    proxy.fault = ({ isWrite, path }) =>
      isWrite &&
      path.includes(`${here.namespace}/secrets`) &&
      ++writes === count && { afterwards: () => operator.stop('SIGKILL').then(resolve) };
    await here.thing(async ({ ctx, make, outside, randomUUID }) => {
      const password = await ctx.generated('login', 'password', () => {
        const fresh = randomUUID();
        return (outside(fresh), fresh);
      });
      await ctx.apply([make.secret('login', { password }, { type: 'kubernetes.io/basic-auth' })]);
    });
    await killed;
    await scripted.cluster.kubectl(['delete', 'lease', 'scripted', '-n', 'scripted']);
    await scripted.cluster.restartOperator();
    await here.ready();
    expect(await here.names(Secret)).toEqual(['login']);
    expect(here.outside()).toEqual([await stored(here)]);
  },
);

function withResolvers() {
  let resolve;
  return { promise: new Promise((each) => (resolve = each)), resolve };
}

test('a new owner is not handed the value of a Secret that went with the last one', async () => {
  const here = await scripted.space();
  const script = async ({ ctx, outside, randomUUID }) => {
    outside(await ctx.generated('login', 'password', randomUUID));
  };
  await here.thing(script);
  await here.ready();
  await scripted.rest();
  scripted.rig.proxy.freezeWatches('secrets');
  await here.delete(Thing, 't');
  await here.waitForDeletion(Secret, 'login');
  const handedBefore = here.outside().length;
  await here.thing(script);
  await here.ready();
  const { data } = await here.get(Secret, 'login');
  expect(new Set(here.outside().slice(handedBefore))).toEqual(new Set([atob(data.password)]));
});

test('a Secret that was deleted while the operator was down is made anew, with a Warning', async () => {
  const here = await scripted.space();
  await here.thing(login);
  await here.ready();
  await scripted.cluster.stopOperator();
  await here.delete(Secret, 'login');
  await scripted.cluster.restartOperator();
  await eventually(() => here.events('ValueRegenerated')).toHaveLength(1);
});

describe.concurrent('no secret shows', () => {
  /** All that someone can read who may not read Secrets. */
  async function visible(here) {
    await eventually(async () => (await here.list(kinds.Event)).length).toBeGreaterThan(0);
    const { status } = await here.get(Thing, 't');
    return JSON.stringify([status, await here.list(kinds.Event), here.logLines()]);
  }

  test('when the server quotes a template that holds one', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, input, make, randomUUID }) => {
      const value = await ctx.generated('login', 'password', randomUUID);
      const { ready } = await ctx.apply([make.job('setup', { image: input, env: [{ name: 'P', value }] })]);
      return { status: { note: ready.message } };
    }, 'app:1');
    await here.waitFor(kinds.Job, 'setup');
    await here.edit('app:2');
    expect(await here.reason('WriteRejected')).toMatch(/spec.template.*immutable/);
    expect(await visible(here)).not.toContain(await stored(here));
  });

  test.each([
    [
      'a number',
      ({ ctx }) => ctx.apply([{ kind: 'Secret', metadata: { name: 's' }, data: { pin: 73519462 } }]),
    ],
    [
      'a Buffer',
      ({ ctx }) =>
        ctx.apply([{ kind: 'Secret', metadata: { name: 's' }, data: { pin: Buffer.of(73, 51, 94) } }]),
    ],
  ])("when a Secret's data holds %s", async (_, script) => {
    const here = await scripted.space();
    await here.thing(script);
    expect(await here.reason('InvalidChild')).toContain('data.pin');
    expect(await visible(here)).not.toMatch(/73,? ?51,? ?94/);
  });

  test("when the controller throws an HTTP client's error", async () => {
    const here = await scripted.space();
    await here.thing(() => {
      const config = { headers: { Authorization: ['Bearer', 'hunter22'].join(' ') } };
      throw Object.assign(new Error('Request failed with 500'), { config });
    });
    await here.reason('ReconcileError');
    expect(await visible(here)).not.toContain('hunter22');
  });

  test('when the controller puts one that it has read into an error, a log line or an Event', async () => {
    const here = await scripted.space();
    await here.create(Secret, make.secret('admin', { password: 'p@ss/word"1' }));
    await here.thing(async ({ ctx, kinds }) => {
      const { data } = await ctx.get(kinds.Secret, 'admin');
      const text = atob(data.password);
      ctx.log.info(`with ${text}`, { data });
      ctx.event({ type: 'Normal', reason: 'Trying', message: JSON.stringify({ text }) });
      throw new Error(`ALTER ROLE failed near ${encodeURIComponent(text)}`);
    });
    expect(await here.reason('ReconcileError')).toBe('ALTER ROLE failed near [redacted]');
    expect(await visible(here)).not.toMatch(new RegExp(`ss(/|%2F)word|${btoa('p@ss/word"1')}`));
  });

  test('when a webhook quotes one', async () => {
    const here = await scripted.space();
    const stop = await serveWebhook(
      scripted.rig.plane,
      here.namespace,
      ['secrets'],
      ['CREATE', 'UPDATE'],
      ({ data }) => ({
        allowed: false,
        status: { code: 403, message: `too weak: ${atob(data.password)}` },
      }),
    );
    await eventually(() =>
      here.kubectl('create secret generic x --from-literal=password=x --dry-run=server').catch(String),
    ).toContain('too weak');
    await here.thing(login);
    expect(await here.reason('WriteRejected')).toContain('too weak: [redacted]');
    stop();
  });

  test('in the hash on a Secret, which is the same whatever the values, yet a new value is written', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [make.secret('s', { pin: '1234' })]);
    const before = await here.waitFor(Secret, 's');
    await here.edit([make.secret('s', { pin: '5678' })]);
    const after = await here.waitFor(Secret, 's', ({ data }) => data.pin === btoa('5678'));
    expect(after.metadata.annotations).toEqual(before.metadata.annotations);
  });
});
