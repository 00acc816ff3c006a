// mergePodTemplate against Kubernetes' own strategic merge, which `kubectl patch --local` runs with no server.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergePodTemplate } from '../../toolkit/index.js';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';
import { scratchFolder, succeed } from '../support/run.js';

const SEED = Number(process.env.SEED ?? 1);
const OVERRIDES = Number(process.env.RUNS ?? 40);
const BASES = 25;

const { kubectl } = controlPlaneBinaries();

/** One run of kubectl patches any number of objects. */
async function mergedByKubectl(bases: object[], override: object) {
  const objects = bases.map((template) =>
    JSON.stringify({ apiVersion: 'v1', kind: 'PodTemplate', metadata: { name: 'a' }, template }),
  );
  const patch = `--patch=${JSON.stringify({ template: override })}`;
  const output = await succeed(
    kubectl,
    ['patch', '--local', '--filename=-', patch, '--output=jsonpath={.template}{"\\n"}'],
    { input: objects.join('\n'), env: { HOME: scratchFolder() } },
  );
  return output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line, withoutDirectives));
}

/** kubectl leaves a deletion in place inside an item that is new, where there was nothing to delete. */
const withoutDirectives = (_: string, value: unknown) =>
  Array.isArray(value) ? value.filter((item) => !item.$patch) : value;

/** Few names, so that a base and an override often share some. */
function templates(isOverride: boolean) {
  const word = fc.constantFrom('a', 'b', 'c', 'd', 'e');
  const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys, noNullPrototype: true });
  const few = (item) => fc.array(item, { maxLength: 3 });
  const map = (value) => fc.dictionary(word, value, { maxKeys: 3, noNullPrototype: true });
  function keyed(key: string, fields = {}, id = word) {
    const item = some({ [key]: id, ...fields }, [key]);
    const items = fc.uniqueArray(item, { maxLength: 4, selector: (each) => each[key] });
    if (!isOverride) return items;
    const deletions = fc.array(some({ [key]: id, $patch: fc.constant('delete') }, [key, '$patch']), {
      maxLength: 1,
    });
    return fc.tuple(deletions, items).map((lists) => lists.flat());
  }
  const port = fc.integer({ min: 1, max: 4 });
  const containers = keyed('name', {
    image: word,
    args: few(word),
    env: keyed('name', { value: word, valueFrom: some({ fieldRef: some({ fieldPath: word }) }) }),
    envFrom: few(some({ prefix: word })),
    ports: keyed('containerPort', { name: word, protocol: fc.constantFrom('TCP', 'UDP') }, port),
    volumeMounts: keyed('mountPath', { name: word, readOnly: fc.boolean() }),
    volumeDevices: keyed('devicePath', { name: word }),
    resources: some({ limits: map(fc.constantFrom(1, '2Gi')), claims: few(some({ name: word }, ['name'])) }),
    securityContext: some({ runAsUser: port, capabilities: some({ drop: few(word) }) }),
  });
  const spec = some({
    containers,
    initContainers: containers,
    volumes: keyed('name', { emptyDir: some({ medium: word }), secret: some({ secretName: word }) }),
    imagePullSecrets: keyed('name'),
    schedulingGates: keyed('name'),
    resourceClaims: keyed('name', { resourceClaimName: word }),
    hostAliases: keyed('ip', { hostnames: few(word) }),
    topologySpreadConstraints: keyed('topologyKey', { maxSkew: port, matchLabelKeys: few(word) }),
    tolerations: few(some({ key: word })),
    nodeSelector: map(word),
  });
  return some({ metadata: some({ labels: map(word), annotations: map(word) }), spec }, ['spec']);
}

test('random templates merge as kubectl merges them', async () => {
  const cases = fc.tuple(templates(true), fc.array(templates(false), { minLength: BASES, maxLength: BASES }));
  for (const [override, bases] of fc.sample(cases, { seed: SEED, numRuns: OVERRIDES })) {
    const expected = await mergedByKubectl(bases, override);
    bases.forEach((base, index) =>
      expect(mergePodTemplate(base, override), JSON.stringify({ base, override })).toEqual(expected[index]),
    );
  }
});

const main = (fields) => ({ spec: { containers: [{ name: 'main', ...fields }] } });
const dns = [
  { containerPort: 53, protocol: 'UDP' },
  { containerPort: 53, protocol: 'TCP' },
];

test.each([
  [
    'a port that the base has twice',
    main({ ports: dns }),
    main({ ports: [{ containerPort: 53, name: 'a' }] }),
  ],
  [
    'a port beside one that the base has twice',
    main({ ports: dns }),
    main({ ports: [{ containerPort: 80 }] }),
  ],
  ['a port that the override has twice', main({ ports: [{ containerPort: 80 }] }), main({ ports: dns })],
  ['the same, where the base has no ports', main({}), main({ ports: dns })],
  ['the same, where the base has an empty list', main({ ports: [] }), main({ ports: dns })],
  ['a null', main({ args: ['a'], image: 'a' }), main({ args: null })],
  [
    'a label that has the name of a list',
    { metadata: { labels: { env: 'a' } } },
    { metadata: { labels: { env: 'b' } } },
  ],
])('%s', async (_, base, override) => {
  expect([mergePodTemplate(base, override)]).toEqual(await mergedByKubectl([base], override));
});
