import { expect, test } from 'vitest';
import { Store } from '../../toolkit/cache/store.js';

const object = (version: number | bigint, uid = 'a', name = 'x', group = 'g') => ({
  metadata: { namespace: 'n', name, uid, resourceVersion: `${version}`, creationTimestamp: '' },
  group,
});

const byGroup = ({ group }) => group;

function setup() {
  const changes = [];
  const store = new Store<ReturnType<typeof object>>((before, after) =>
    changes.push([before?.metadata.uid, after?.metadata.uid]),
  );
  return { store, changes, version: () => store.get('n/x')?.metadata.resourceVersion };
}

async function* listOf(version: number, items, meanwhile = () => undefined) {
  meanwhile();
  yield { items, metadata: { resourceVersion: `${version}` } };
}

test('our own write is not undone by older events', () => {
  const { store, version } = setup();
  store.accept(object(10));
  store.observe({ type: 'ADDED', object: object(9) });
  store.observe({ type: 'DELETED', object: object(8, 'earlier') });
  expect(version()).toBe('10');
});

test('a slow reply does not bring back what the watch has since deleted', () => {
  const { store, version } = setup();
  store.observe({ type: 'DELETED', object: object(11) });
  store.accept(object(10));
  expect(version()).toBeUndefined();
});

test('what we deleted stays gone through late events and an older list', async () => {
  const { store, version } = setup();
  store.accept(object(10));
  await store.relist(listOf(10, [object(10)], () => void store.forget(object(10))));
  store.observe({ type: 'MODIFIED', object: object(10) });
  expect(version()).toBeUndefined();
  store.observe({ type: 'ADDED', object: object(12, 'b') });
  expect(version()).toBe('12');
});

test('a relist reports a re-created object as a deletion and a creation', async () => {
  const { store, changes } = setup();
  await store.relist(listOf(5, [object(5)]));
  await store.relist(listOf(6, [object(5)]));
  await store.relist(listOf(9, [object(9, 'b')]));
  expect(changes).toEqual([
    [undefined, 'a'],
    ['a', undefined],
    [undefined, 'b'],
  ]);
});

test('a write made during a list outranks it, but one from before an etcd restore does not', async () => {
  const { store, version } = setup();
  await store.relist(listOf(5, [object(4)], () => void store.accept(object(6))));
  expect(version()).toBe('6');
  await store.relist(listOf(3, [object(2)]));
  expect(version()).toBe('2');
});

test('a bookmark moves the version on, and indexes follow changes', () => {
  const { store } = setup();
  store.observe({ type: 'ADDED', object: object(1) });
  store.observe({ type: 'MODIFIED', object: object(2, 'a', 'x', 'h') });
  store.observe({ type: 'BOOKMARK', object: object(7, '', '') });
  expect([store.version, store.find(byGroup, 'g').length, store.find(byGroup, 'h').length]).toEqual([
    '7',
    0,
    1,
  ]);
});

test('after an etcd restore, what we deleted is back, and a version that is used again is not trusted', async () => {
  const { store } = setup();
  await store.relist(listOf(5, [object(4), object(5, 'b', 'y')]));
  store.forget(object(4));
  await store.relist(listOf(5, [object(4), object(5, 'b', 'y', 'other')]));
  expect([...store.values()].map(({ group }) => group).sort()).toEqual(['g', 'other']);
});

test.each([
  [1760342223637167018n, 1760342223637167019n],
  [99n, 100n],
  [10n ** 40n, 10n ** 40n + 1n],
])('version %s comes before %s', (older, newer) => {
  const { store, version } = setup();
  store.observe({ type: 'ADDED', object: object(older) });
  store.accept(object(newer));
  store.observe({ type: 'MODIFIED', object: object(older) });
  expect(version()).toBe(`${newer}`);
});
