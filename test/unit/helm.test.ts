// Real Helm renders the charts, and the constructs say what it should give. test/system/helm.test.ts installs them.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Crds, Operator, OperatorInstall } from '../../constructs/index.js';
import { writeFolder } from '../../toolkit/delivery/folders.js';
import { chartFiles } from '../../toolkit/helm/chart.js';
import { configurable } from '../fixtures/configurable.js';
import { releases } from '../fixtures/releases.js';
import { example } from '../support/docs.js';
import { BackupPolicy, operatorOf } from '../support/every-feature.js';
import { fileWith, helm, render, writeChart } from '../support/helm.js';
import { scratchFolder } from '../support/run.js';

const TRICKY = [
  '{{',
  '{{ .Release.Name }}',
  'on',
  '012',
  '1e3',
  'null',
  '~',
  '',
  ' a: b # c',
  '$(HOME) $$',
  '<no value>',
  'a\n---\nb',
  '"\\',
  'é😀&',
  '[1]',
];
const text = fc.constantFrom(...TRICKY);
const word = fc.constantFrom('on', '012', 'true', '1e3', 'a-b');
const some = (item, maxLength = 2) => fc.array(item, { minLength: 1, maxLength });
const optionals = (fields) => fc.record(fields, { requiredKeys: [] });

/** Helm sorts the keys of a map, and their order shows in arguments. */
const sorted = (value) =>
  Array.isArray(value)
    ? value.map(sorted)
    : typeof value === 'object'
      ? Object.fromEntries(
          Object.keys(value)
            .sort()
            .map((key) => [key, sorted(value[key])]),
        )
      : value;
const mapOf = (value) => fc.dictionary(fc.constantFrom('on', 'y', 'example.com/team'), value, { minKeys: 1 });

const POD = {
  imagePullSecrets: some(fc.record({ name: word })),
  imagePullPolicy: fc.constantFrom('Always', 'Never'),
  resources: fc.constantFrom({ requests: { cpu: 0.5 } }, { limits: { memory: 2147483648, cpu: '2' } }),
  nodeSelector: mapOf(word),
  tolerations: some(
    fc.record({
      key: word,
      value: word,
      effect: fc.constant('NoExecute'),
      tolerationSeconds: fc.constant(1e7),
    }),
  ),
  affinity: word.map((key) => ({
    podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: key }] },
  })),
  topologySpreadConstraints: fc.subarray([
    { maxSkew: 2, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' },
    {
      maxSkew: 1,
      topologyKey: 'on',
      whenUnsatisfiable: 'ScheduleAnyway',
      labelSelector: { matchLabels: { a: '012' } },
    },
  ]),
  priorityClassName: word,
};
const ports = fc.subarray([{ port: 5432 }, { port: 'on', protocol: 'UDP' }, { port: 10, endPort: 20 }]);
const COMMON = {
  ...POD,
  image: fc.constantFrom('012', 'registry.example.com/a@sha256:abc'),
  replicas: fc.nat(3),
  logLevel: fc.constantFrom('debug', 'error'),
  watchNamespaces: some(fc.constantFrom('home', 'on', '012'), 3),
  aggregateRoles: fc.boolean(),
  assignedUser: fc.boolean(),
  env: some(text).map((values) => values.map((value, index) => ({ name: `V${index}`, value }))),
  volumes: fc.constant([{ name: 'on', emptyDir: {} }]),
  labels: mapOf(word),
  podAnnotations: mapOf(text),
  serviceAccountAnnotations: mapOf(text),
  propagateLabels: some(word),
  childPods: optionals(POD),
  podDisruptionBudget: fc.boolean(),
  networkPolicy: fc.oneof(fc.boolean(), optionals({ ingressPorts: ports, egressPorts: ports })),
  metricsService: fc.constantFrom(true, true, true, false),
  serviceMonitor: fc.boolean(),
  prometheusRule: fc.boolean(),
  crds: fc.boolean(),
};
const webhookCertificate = fc.record({ name: word, secretName: word });
const reference = fc.record({ name: word, key: word });
const OWN = {
  webhookCertificate,
  enable: fc.shuffledSubarray(['bulbs', 'grids', 'guard', 'shade']),
  settings: fc.record(
    {
      supplier: fc.constantFrom('on', '012'),
      greeting: text,
      count: fc.constantFrom(0, 1.5, 1e6, 2 ** 40),
      isDim: fc.boolean(),
      rooms: fc.array(text, { maxLength: 2 }),
      sizes: fc.array(fc.nat(), { maxLength: 2 }),
      limit: fc.constantFrom(12, '12', '12%', 'on'),
      colours: mapOf(text),
    },
    { requiredKeys: ['supplier'] },
  ),
  secretSettings: fc.record({ bulbToken: reference, apiKey: reference }, { requiredKeys: ['bulbToken'] }),
};

const byName = (objects) =>
  Object.fromEntries(
    objects.map((each) => [`${each.kind} ${each.metadata.namespace} ${each.metadata.name}`, each]),
  );

function synthesize(add) {
  const chart = Testing.chart();
  add(chart);
  return JSON.parse(JSON.stringify(chart.toJson()));
}

const installOf = (props) => (chart, values) => {
  const bundle = values.image ? undefined : props.bundle;
  return new OperatorInstall(chart, 'install', { ...props, bundle, ...values });
};

/** Helm must give the construct's objects, and refuse what the construct refuses. */
async function expectSame(chart: string, add, fields, runs: number) {
  let compared = 0;
  for (const sample of fc.sample(optionals(fields), { seed: 25, numRuns: runs })) {
    const values = sorted(sample);
    if (values.volumes) values.volumeMounts = [{ name: 'on', mountPath: '/{{' }];
    const props = { ...values, namespace: 'home', createNamespace: false };
    const expected = await Promise.resolve()
      .then(() => synthesize((scope) => add(scope, props)))
      .catch(() => undefined);
    const context = JSON.stringify(values);
    if (!expected) {
      await expect(render(chart, values), context).rejects.toThrow();
      continue;
    }
    const objects = await render(chart, values);
    expect(byName(objects), context).toEqual(byName(expected));
    expect(objects).toHaveLength(expected.length);
    compared++;
  }
  expect(compared).toBeGreaterThan(runs / 2);
}

const bundle = fileWith('console.log("{{");');
const lights = writeChart({ operator: configurable, bundle });

describe('helm template gives the objects of the construct', { timeout: 600_000 }, () => {
  test('for the committed chart', () =>
    expectSame(
      'dist/chart',
      (chart, { crds = true, ...props }) => {
        if (crds) new Crds(chart, 'crds', { labels: props.labels });
        new Operator(chart, 'operator', props);
      },
      {
        ...COMMON,
        companions: fc.shuffledSubarray(['grafana', 'myproxy']),
        companionImages: optionals({ grafana: word, myproxy: word }),
        settings: optionals({ grafanaImage: fc.constant('mirror/grafana') }),
        memoryLimitMiB: fc.constantFrom(128, 2_000_000),
      },
      30,
    ));

  test('with settings, optional controllers, admission and a bundle', () =>
    expectSame(
      lights,
      installOf({ operator: configurable, bundle }),
      { ...COMMON, ...OWN, runtimeImage: word },
      80,
    ));

  test('with a conversion webhook', () => {
    const props = { operator: releases.both };
    return expectSame(writeChart(props), installOf(props), { ...COMMON, webhookCertificate }, 20);
  });

  test('with a cluster-scoped kind that uses every feature of a schema', () => {
    const props = { operator: operatorOf(BackupPolicy) };
    return expectSame(writeChart(props), installOf(props), { labels: COMMON.labels }, 3);
  });

  test('with the changes of customize, beside the values', () => {
    const customize = (object) => {
      object.metadata.annotations = {
        ...object.metadata.annotations,
        note: `{{ on }} ${object.metadata.namespace}`,
      };
      if (object.kind === 'NetworkPolicy') object.spec.policyTypes.pop();
      if (object.kind !== 'Deployment') return;
      const pod = object.spec.template.spec;
      pod.containers[0].args.push('--max-concurrent-reconciles=4');
      delete pod.containers[0].resources.limits.memory;
      pod.containers[0].resources.limits['ephemeral-storage'] = '1Gi';
      pod.tolerations = [...(pod.tolerations ?? []), { key: '012', operator: 'Exists' }];
      pod.containers[0].command?.splice(1, 0, '--max-old-space-size=200');
      pod.initContainers = [{ name: 'first', image: pod.containers[0].image }];
      pod.containers.push({ name: 'side', image: 'side:1' });
    };
    const props = { operator: configurable, bundle, customize };
    const resources = fc.constant({ limits: { cpu: '2', memory: '1Gi' } });
    return expectSame(writeChart(props), installOf(props), { ...COMMON, ...OWN, resources }, 20);
  });

  test('with the props of its synthesis as defaults', async () => {
    const props = {
      operator: configurable,
      replicas: 3,
      enable: ['guard'],
      settings: { greeting: '{{ on }}\n012', rooms: ['on', '012', '0o14', '1_000'], colours: { on: 'y' } },
      podAnnotations: { y: '2026-01-01' },
      networkPolicy: { egressPorts: [] },
    };
    const expected = synthesize((chart) =>
      installOf(props)(chart, { namespace: 'home', createNamespace: false }),
    );
    expect(byName(await render(writeChart({ ...props, namespace: 'elsewhere' })))).toEqual(byName(expected));
  });
});

test.each([['dist/chart'], [lights]])('helm lint accepts chart %#', async (chart) => {
  expect(await helm(['lint', '--strict', chart])).toMatchObject({ code: 0, stderr: '' });
});

test.each([
  [{ replica: 2 }, "'replica' not allowed"],
  [{ namespace: 'a' }, "'namespace' not allowed"],
  [{ bundle: 'a' }, "'bundle' not allowed"],
  [{ customize: 'a' }, "'customize' not allowed"],
  [{ settings: { greting: 'a' } }, "'greting' not allowed"],
  [{ tolerations: [{ efect: 'NoExecute' }] }, "'efect' not allowed"],
  [{ childPods: { resources: { limit: {} } } }, "'limit' not allowed"],
  [{ resources: { limits: { memory: '1GB' } } }, '/resources/limits/memory'],
  [{ settings: { count: -1 } }, '/settings/count'],
  [{ settings: { greeting: 12 } }, '/settings/greeting'],
  [{ settings: { apiKey: 'hunter2' } }, 'secretSettings.apiKey'],
  [{ env: [{ name: 'OPERATOR_SETTING_API_KEY', value: 'hunter2' }] }, 'secretSettings.apiKey'],
  [{ env: [{ name: 'OPERATOR_NAMESPACE', value: 'a' }] }, 'is taken'],
  [{ volumes: [{ name: 'bundle', emptyDir: {} }] }, 'is taken'],
  [{ settings: { count: 0 }, secretSettings: { count: { name: 'a', key: 'b' } } }, 'in both'],
  [{ enabled: false }, 'only for the condition'],
  ['podAnnotations: { a: "\\N" }', 'control character'],
  [{ enable: ['bulb'] }, '/enable/0'],
  [{ watchNamespaces: [] }, '/watchNamespaces'],
  [{ labels: { 'app.kubernetes.io/name': 'a' } }, 'which selects the pods'],
  [{ labels: { a: 'b c' } }, '/labels/a'],
  [{ replicas: null }, 'replicas cannot be null'],
  [{ enable: ['bulbs'], settings: { supplier: 'a' } }, 'secretSettings.bulbToken'],
  [{ enable: ['bulbs'], secretSettings: { bulbToken: { name: 'a', key: 'b' } } }, 'Set settings.supplier'],
  [{ enable: ['grids'], watchNamespaces: ['a'] }, 'Leave watchNamespaces out'],
])('%j is refused', (values, reason) => expect(render(lights, values)).rejects.toThrow(reason));

test('a key with nothing after it, a BOM and CRLF change nothing', async () => {
  const values = '\uFEFFimage:\r\nwatchNamespaces:\r\nlabels:\r\nsettings:\r\n  greeting:\r\n';
  expect(await render(lights, values)).toEqual(await render(lights));
});

test('a parent chart can switch it on, and move a setting into a Secret', async () => {
  const parent = join(scratchFolder(), 'parent');
  const own = {
    enabled: true,
    secretSettings: { greeting: { name: 'a', key: 'b' } },
  };
  const dependencies = [{ name: 'lights', version: '1.2.3', condition: 'lights.enabled' }];
  const files = chartFiles({ operator: configurable, bundle, settings: { greeting: 'hi' } });
  writeFolder(
    parent,
    new Map([
      ['Chart.yaml', JSON.stringify({ apiVersion: 'v2', name: 'parent', version: '1.0.0', dependencies })],
      ['values.yaml', JSON.stringify({ lights: own })],
      ...[...files].map(([path, text]) => [`charts/lights/${path}`, text] as const),
    ]),
  );
  const deployment = (await render(parent)).find(({ kind }) => kind === 'Deployment');
  expect(deployment.spec.template.spec.containers[0]).toMatchObject({
    args: ['--leader-elect', '--log-level=info'],
    env: [{ name: 'OPERATOR_SETTING_GREETING' }],
  });
});

test("the manual's values are accepted", async () => {
  const deployment = (await render(lights, example('helm', 'values'))).find(
    ({ kind }) => kind === 'Deployment',
  );
  expect(deployment.spec.template.spec.containers[0]).toMatchObject({
    args: expect.arrayContaining(['--greeting=Hello', '--label=example.com/cost-centre=012']),
    env: [{ valueFrom: { secretKeyRef: { name: 'widget-credentials', key: 'api-key' } } }],
  });
});

test('values.yaml describes each value, and a setting in its own words', () => {
  const { properties } = JSON.parse(readFileSync(join(lights, 'values.schema.json'), 'utf8'));
  const values = readFileSync(join(lights, 'values.yaml'), 'utf8');
  for (const name of Object.keys(properties).filter(
    (name) => !['global', 'enabled', 'lights-bundle'].includes(name),
  ))
    expect(values).toMatch(new RegExp(`^# [A-Z].*\\.\\n(# )?${name}:`, 'm'));
  expect(values).toContain('  # what to say,\n  # and {{ how }}\n  # greeting: "hello"\n');
});

describe('where customize overwrites what a value would set', () => {
  const changing = (change) => ({
    operator: configurable,
    customize: (object) => object.kind === 'Deployment' && change(object.spec.template.spec.containers[0]),
  });

  test('it wins, and the value is refused', async () => {
    const chart = writeChart(
      changing((container) => (container.image = container.image.replace('lights', 'mirror'))),
    );
    const deployment = (await render(chart)).find(({ kind }) => kind === 'Deployment');
    expect(deployment.spec.template.spec.containers[0].image).toBe('mirror:1.2.3');
    await expect(render(chart, { image: 'other' })).rejects.toThrow('customize has overwritten it');
  });

  test('a change that depends on the namespace is refused at synthesis', () => {
    const customize = (object) => object.metadata.name === 'lights.lights.operator' && object.rules?.pop();
    expect(() => chartFiles({ operator: configurable, customize })).toThrow('depends on a namespace');
  });

  test('new annotations leave the marks that keep a CRD, unless one is deleted by name', async () => {
    const customize = ({ metadata }) => {
      delete metadata.annotations?.['argocd.argoproj.io/sync-options'];
      metadata.annotations = { owner: 'team' };
    };
    const props = { operator: releases.last, customize };
    for (const objects of [
      await render(writeChart(props)),
      synthesize((chart) => installOf(props)(chart, {})),
    ]) {
      expect(objects.find(({ kind }) => kind === 'CustomResourceDefinition').metadata.annotations).toEqual({
        owner: 'team',
        'helm.sh/resource-policy': 'keep',
        'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      });
    }
  });

  test('an argument is refused at synthesis', () => {
    expect(() => chartFiles(changing(({ args }) => args.splice(1, 1)))).toThrow("Set that argument's prop");
  });
});

test('a bundle that fits a ConfigMap and not a release is refused at synthesis', () => {
  expect(() => chartFiles({ operator: configurable, bundle: fileWith(randomBytes(800 * 1024)) })).toThrow(
    /about 1\d{3} KiB, and Helm stores it in a Secret of at most 1024\. Build an image/,
  );
});
