// Kubernetes' types in a spec: what the compiler, the bundler and `cdk8s import` make of them.
import { readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as models from '@kubernetes/client-node';
import { build, transform } from 'esbuild';
import { afterAll, expect, test } from 'vitest';
import { operatorOptions } from '../../toolkit/bundle/options.js';
import { mergePodTemplate } from '../../toolkit/index.js';
import { TYPES } from '../../toolkit/kinds/embedded/generated.js';
import { Server } from '../fixtures/embedding.js';
import { compileErrors } from '../support/compile.js';
import { example } from '../support/docs.js';
import { crdsOf } from '../support/every-feature.js';
import { scratchFolder, succeed } from '../support/run.js';

const folder = scratchFolder();
afterAll(() => rm(folder, { recursive: true }));

const TYPED = `
  import { k8s } from 'cdk8s-plus-27';
  import { type ManifestOf, type ObjectOf, kindOf, kinds, mergePodTemplate } from 'cdk8s-tictactoe/operator';
  import type { Server } from './embedding.js';
  declare const { spec }: ObjectOf<typeof Server>;
  declare const stored: ObjectOf<typeof kinds.Pod>;
  const metadata = { name: 'a' };

  // Only a quantity may be a number, and only in what is written.
  const range: ManifestOf<typeof kinds.LimitRange> = {
    kind: 'LimitRange', metadata, spec: { limits: [{ type: 'Container', max: { cpu: 2 }, default: { cpu: '1' } }] },
  };
  const cpu: string | undefined = stored.spec?.containers[0]?.resources?.limits?.cpu;
  // @ts-expect-error
  mergePodTemplate({ spec: { containers: [{ name: 'a', env: [{ name: 'A', value: 1 }] }] } }, {});

  // @ts-expect-error
  spec.resources?.limit;
  // @ts-expect-error
  const template: Parameters<typeof mergePodTemplate>[0] | undefined = spec.podTemplate;
  mergePodTemplate({}, { spec: { containers: [{ name: 'a', volumeMounts: [{ mountPath: '/a', readOnly: true }] }] } });
  // @ts-expect-error
  mergePodTemplate({}, { spec: { containers: [{ image: 'a' }] } });

  const Pods = kindOf(k8s.KubePod);
  const { resources, env, tolerations, affinity } = spec;
  const pod: ManifestOf<typeof Pods> = {
    kind: 'Pod', metadata, spec: { containers: [{ name: 'a', resources, env }], tolerations, affinity },
  };`;

test('each type fits into a child with no cast, and a mistake does not compile', () => {
  const fixture = readFileSync('test/fixtures/embedding.ts', 'utf8');
  expect(compileErrors([fixture, example('add-your-own-kind', 'embedding'), TYPED])).toEqual([[], [], []]);
});

test('the table has the fields of the models that give it its types', () => {
  const leftOut = Object.entries(TYPES).flatMap(([type, fields]) => {
    const inTable = Object.keys(fields).map((field) => field.replace('!', ''));
    const model = models[`V1${type}`] ?? models[`CoreV1${type}`];
    const inModel = model.attributeTypeMap.map(({ baseName }) => baseName);
    expect(inModel, type).toEqual(expect.arrayContaining(inTable));
    return inModel.filter((field) => !inTable.includes(field)).map((field) => `${type}.${field}`);
  });
  expect(leftOut.filter((path) => !path.startsWith('ObjectMeta.'))).toEqual(['PodSpec.ephemeralContainers']);
});

/** How many bytes of an operator's bundle come from toolkit/kinds/embedded. */
async function embeddedBytes(entry: string) {
  const { metafile } = await build({ ...operatorOptions(entry, 'a.mjs'), write: false, metafile: true });
  return Object.entries(metafile.outputs['a.mjs'].inputs)
    .filter(([file]) => file.includes('kinds/embedded/'))
    .reduce((sum, [, { bytesInOutput }]) => sum + bytesInOutput, 0);
}

test('only an operator that uses them has them in its bundle', async () => {
  // esbuild leaves an empty stub for a module that it has dropped.
  expect(await embeddedBytes('operator/main.ts')).toBeLessThan(100);
  expect(await embeddedBytes('test/fixtures/embedding-main.ts')).toBeGreaterThan(10_000);
});

test('the reference page names a type, and leaves its fields to Kubernetes', () => {
  const { reference } = crdsOf(Server);
  expect(reference).toMatch(/`spec.tolerations` +\| list of Kubernetes Toleration/);
  expect(reference).toContain('`spec.claim` is fixed');
  expect(reference).not.toContain('containers');
});

test('cdk8s import makes a class that compiles, and that writes what it is given', async () => {
  writeFileSync(join(folder, 'crd.yaml'), JSON.stringify(crdsOf(Server).manifests[0]));
  await succeed(
    resolve('node_modules/.bin/cdk8s'),
    ['import', 'crd.yaml', '--language=typescript', '--no-save'],
    {
      cwd: folder,
      env: { ...process.env, CDK8S_CHECK_UPGRADE: 'false' },
    },
  );
  const contents = `${readFileSync(join(folder, 'imports/example.com.ts'), 'utf8')}
    const resources = { limits: { cpu: ServerSpecResourcesLimits.fromNumber(2) } };
    const podTemplate = {
      metadata: { labels: { a: 'b' } },
      spec: { volumes: [{ name: 'scratch', downwardApi: { defaultMode: 256 } }] },
    };
    console.log(JSON.stringify(Server.manifest({ metadata: {}, spec: { resources, podTemplate } })));`;
  expect(compileErrors([contents])).toEqual([[]]);
  const printed = await succeed(process.execPath, ['--input-type=module'], {
    input: (await transform(contents, { loader: 'ts' })).code,
  });
  expect(JSON.parse(printed).spec).toEqual({
    resources: { limits: { cpu: 2 } },
    podTemplate: {
      metadata: { labels: { a: 'b' } },
      spec: { volumes: [{ name: 'scratch', downwardAPI: { defaultMode: 256 } }] },
    },
  });
});

test('a merge changes neither template, and a missing override changes nothing', () => {
  const base = { spec: { containers: [{ name: 'a', env: [{ name: 'A', value: '1' }] }] } };
  const override = {
    spec: { containers: [{ name: 'a', image: undefined, env: [{ name: 'A', value: '2' }] }] },
  };
  const before = structuredClone([base, override]);
  expect(mergePodTemplate(base, override)).toStrictEqual({
    spec: { containers: [{ name: 'a', env: [{ name: 'A', value: '2' }] }] },
  });
  expect([base, override]).toEqual(before);
  expect(mergePodTemplate(base, undefined)).toEqual(base);
});
