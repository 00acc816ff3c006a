// A user's project under `deployStack`, and outputs and secrets in the components. Each test builds on the last.
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ReadyPods } from '../../toolkit/testing/ready-pods.js';
import { useEmptyCluster } from '../support/game-cluster.js';
import { RELEASES, checkOutRelease } from '../support/last-release.js';
import { kubeconfigFor } from './kubeconfigs.js';
import { DESTROY, Project, UP } from './project.js';

const INSTALL = `
  import * as k8s from '@pulumi/kubernetes';
  import * as pulumi from '@pulumi/pulumi';
  import { ApiObject } from 'cdk8s';
  import * as v from 'valibot';
  import * as components from './stacks/index.js';
  import * as toolkit from './toolkit/index.js';

  const Note = toolkit.defineKind({ group: 'example.com', version: 'v1', kind: 'Note', spec: v.object({}) });
  const settings = { url: v.optional(v.string()), port: v.optional(v.number()), token: v.optional(v.pipe(v.string(), v.minLength(8))) };
  const controllers = [toolkit.defineController(Note, { settings, reconcile() {} })];
  const install = { operator: toolkit.defineOperator({ name: 'notes', controllers }) };
  const objects = (chart) => new ApiObject(chart, 'data', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'data' } });`;

const RELEASED = `${INSTALL}
  new components.OperatorInstallation('operator', { ...install, objects });`;

// It exports none of the outputs, which must not weaken the guard. The one export is for a CLI before 3.135.
const STACK = `${INSTALL}
  export const team = 'a';
  await components.deployStack({ install, environments: { dev: { objects }, prod: { replicas: 2 } } });`;

// The uid of a new object stands for the digest of an image that the program builds.
const OUTPUTS = `${INSTALL}
  const config = new pulumi.Config();
  const build = new k8s.core.v1.ConfigMap('build', { data: { source: config.require('source') } });
  const uid = build.id.apply(() => build.metadata.uid);
  new components.OperatorInstallation('operator', {
    ...install,
    namespace: 'outputs',
    crds: false,
    image: pulumi.interpolate\`notes:\${uid}\`,
    settings: { url: pulumi.interpolate\`http://\${uid}\`, token: uid.apply(() => pulumi.secret(config.require('source'))) },
    env: [{ name: 'BUILD', value: uid }],
    serviceAccountAnnotations: { build: uid },
  });`;

const ours = useEmptyCluster();
const theirs = useEmptyCluster();
let project: Project, pods: ReadyPods;

const write = ({ cwd }: Project, program: string) => writeFileSync(join(cwd, 'Pulumi.ts'), program);
const get = async (what: string) => JSON.parse(await ours.kubectl(`get ${what} -o json`));
const deploymentIn = (namespace: string) => get(`deployment notes -n ${namespace}`);
const containerIn = async (namespace: string) =>
  (await deploymentIn(namespace)).spec.template.spec.containers[0];
const base64 = (text: string) => Buffer.from(text).toString('base64');

/** The variables that the pod gets from Secrets, with their values. */
async function secretVariablesIn(namespace: string) {
  const references = (await containerIn(namespace)).env.filter(({ valueFrom }) => valueFrom?.secretKeyRef);
  const entries = references.map(async ({ name, valueFrom: { secretKeyRef } }) => {
    const { data } = await get(`secret ${secretKeyRef.name} -n ${namespace}`);
    return [name, Buffer.from(data[secretKeyRef.key], 'base64').toString()];
  });
  return Object.fromEntries(await Promise.all(entries));
}

beforeAll(async () => {
  project = await Project.clone(kubeconfigFor({ ours, theirs }));
  pods = new ReadyPods(ours.admin);
  for (const namespace of ['notes', 'notes-pr-1', 'outputs']) await pods.mark(namespace, true);
});
afterAll(() => pods.stop());

test("deployStack takes over a released program's stack, and replaces nothing", async () => {
  const released = project.with({}, await checkOutRelease(RELEASES.at(-1)));
  write(released, RELEASED);
  await released.init('dev');
  await released.pulumi(UP);
  await ours.kubectl('create -n notes -f -', {
    apiVersion: 'example.com/v1',
    kind: 'Note',
    metadata: { name: 'mine' },
  });
  const uids = async () =>
    (await get('crd/notes.example.com ns/notes note/mine cm/data deploy/notes sa/notes -n notes')).items.map(
      ({ metadata }) => metadata.uid,
    );
  const before = await uids();

  write(project, STACK);
  copyFileSync(join(released.cwd, 'Pulumi.dev.yaml'), join(project.cwd, 'Pulumi.dev.yaml'));
  await project.pulumi('stack select dev');
  const elsewhere = project.with({ KUBECONFIG: kubeconfigFor({ theirs, ours }) });
  expect(await elsewhere.failure(UP)).toContain('That cluster has no namespace notes.');
  expect(await project.pulumi(UP)).not.toMatch(/replace|delet/);
  expect(await uids()).toEqual(before);
  expect(await project.preview()).toEqual([]);
});

test('secret config reaches the pod from a Secret, and shows in no output and not in the state', async () => {
  const secrets = ['first-token', 'a-password', 'hidden-image', 'hidden-note', 'hidden-pool'];
  await project.shell(`
    pulumi config set --secret --path settings.token first-token
    pulumi config set --secret --path settings.port 48213
    pulumi config set --path 'env[0].name' PASSWORD
    pulumi config set --secret --path 'env[0].value' a-password
    pulumi config set --secret image hidden-image
    pulumi config set --secret --path serviceAccountAnnotations.note hidden-note
    pulumi config set --secret --path nodeSelector.pool hidden-pool`);
  const printed = await project.pulumi('up --yes --diff');
  expect(await secretVariablesIn('notes')).toEqual({
    PASSWORD: 'a-password',
    OPERATOR_SETTING_TOKEN: 'first-token',
    OPERATOR_SETTING_PORT: '48213',
  });
  const deployment = await deploymentIn('notes');
  expect(deployment.spec.template.spec).toMatchObject({
    nodeSelector: { pool: 'hidden-pool' },
    containers: [{ image: 'hidden-image' }],
  });
  expect(JSON.stringify(deployment)).not.toMatch(/first-token|a-password/);
  const seen = printed + (await project.pulumi('stack export'));
  expect([...secrets, ...secrets.map(base64)].filter((text) => seen.includes(text))).toEqual([]);
  expect(await project.preview()).toEqual([]);
});

test('a new secret rolls the pods in the same Deployment, and the old Secret goes', async () => {
  const before = (await deploymentIn('notes')).metadata;
  await project.pulumi('config set --secret --path settings.token second-token');
  await project.pulumi('up --yes');
  expect((await deploymentIn('notes')).metadata).toMatchObject({
    uid: before.uid,
    generation: before.generation + 1,
  });
  expect((await secretVariablesIn('notes')).OPERATOR_SETTING_TOKEN).toBe('second-token');
  expect((await get('secrets -n notes')).items).toHaveLength(1);
});

test('a preview stack runs beside it, and takes only its own namespace away', async () => {
  await project.init('pr-1', { environment: 'dev' });
  expect(await project.preview()).toContainEqual(expect.stringMatching(/^create .*notes-pr-1/));
  await project.pulumi(UP);
  expect((await containerIn('notes-pr-1')).args).toContain('--namespace=$(OPERATOR_NAMESPACE)');
  expect(await project.preview()).toEqual([]);
  await project.pulumi(DESTROY);
  expect(await ours.kubectl('get namespaces -o name')).not.toContain('notes-pr-1');
  expect(await ours.kubectl('get notes -n notes -o name')).toContain('mine');
});

test('the stack refuses another cluster though it does not export it, and destroy ignores the current context', async () => {
  await project.pulumi('stack select dev');
  const elsewhere = project.with({ KUBECONFIG: kubeconfigFor({ theirs, ours }) });
  expect(await elsewhere.failure(UP)).toMatch(/context "theirs" .* is not this stack's cluster.*"ours"/);
  await elsewhere.pulumi(DESTROY);
  expect(await ours.kubectl('get deployments,secrets -n notes -o name')).toBe('');
  expect(await theirs.kubectl('get crd -o name')).toBe('');
});

test('a preview with unknown outputs lists every resource, and up fills them in', async () => {
  write(project, OUTPUTS);
  await project.init('outputs', { source: 'first-source' });
  const planned = (await project.preview()).map((step) => step.replace('create ', ''));
  await project.pulumi(UP);
  const created = (await project.urns()).map((urn) => urn.split('::').at(-1));
  expect(planned.sort()).toEqual(created.filter((name) => !name.startsWith('default')).sort());

  const { build } = (await get('serviceaccount notes -n outputs')).metadata.annotations;
  expect(await containerIn('outputs')).toMatchObject({
    image: `notes:${build}`,
    args: expect.arrayContaining([`--url=http://${build}`]),
    env: expect.arrayContaining([{ name: 'BUILD', value: build }]),
  });
  expect(await secretVariablesIn('outputs')).toEqual({ OPERATOR_SETTING_TOKEN: 'first-source' });
});

test('a new build only updates the Deployment, and a bad secret fails without being shown', async () => {
  await project.pulumi('config set source tiny');
  const steps = await project.preview();
  expect(steps.filter((step) => step.endsWith('/outputs/notes'))).toEqual([
    'update operator/outputs/notes',
    'update operator/outputs/notes',
  ]);
  const output = await project.failure(UP);
  expect(output).toContain(
    'Bad setting token: The value, which is secret, does not fit its schema. Expected: >=8.',
  );
  expect(output).not.toMatch(/tiny|late-values/);
});
