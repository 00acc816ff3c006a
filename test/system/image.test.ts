// Builds the Dockerfile with buildah and runs the result in bubblewrap as its pod would run. No registry is
// used: a Node 24 binary and its libraries stand in for the base image.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ImageStore } from '../node/buildah.js';
import { useClusterFromDist } from '../support/game-cluster.js';
import { after } from '../support/games.js';
import { manifestsIn } from '../support/manifests.js';
import { scratchFolder } from '../support/run.js';

const cluster = useClusterFromDist('prod');
const NAMESPACE = 'tictactoe-prod';
const SECRETS = '/var/run/secrets/kubernetes.io/serviceaccount';

async function buildImage(name: string) {
  const store = new ImageStore();
  await store.addNode('localhost/node24');
  await store.addOperator('localhost/node24');
  // What a kubelet makes of the Deployment's short name.
  const tag = `docker.io/library/${name}`;
  const { config } = JSON.parse(await store.buildah('inspect', '--type=image', tag)).OCIv1;
  return { config, root: await store.buildah('mount', await store.buildah('from', '--pull-never', tag)) };
}

test("the image plays a game with the Deployment's arguments, user, read-only root and token", async () => {
  const pod = manifestsIn('dist/prod/operator').find(({ kind }) => kind === 'Deployment').spec.template.spec;
  const [{ image, args, env = [], securityContext, readinessProbe }] = pod.containers;
  const { config, root } = await buildImage(image);
  expect(config.User).toBe(`${securityContext.runAsUser}:${securityContext.runAsGroup}`);
  expect([securityContext.readOnlyRootFilesystem, pod.automountServiceAccountToken]).toEqual([true, true]);

  const secrets = scratchFolder();
  writeFileSync(join(secrets, 'token'), await cluster.plane.tokenFor(NAMESPACE, pod.serviceAccountName));
  writeFileSync(join(secrets, 'namespace'), NAMESPACE);
  cpSync(cluster.plane.certificate, join(secrets, 'ca.crt'));
  for (const mountPoint of [SECRETS, '/proc', '/dev']) mkdirSync(join(root, mountPoint), { recursive: true });

  const sandbox = `--unshare-user --uid ${securityContext.runAsUser} --gid ${securityContext.runAsGroup} --cap-drop ALL --die-with-parent`;
  const mounts = [
    '--ro-bind',
    root,
    '/',
    '--ro-bind',
    secrets,
    SECRETS,
    '--ro-bind',
    '/proc',
    '/proc',
    '--dev',
    '/dev',
  ];
  const variables = [
    ...config.Env.map((pair) => pair.split('=')),
    ...env.map(({ name, value }) => [name, value]),
    ['KUBERNETES_SERVICE_HOST', '127.0.0.1'],
    ['KUBERNETES_SERVICE_PORT', `${cluster.plane.port}`],
  ].flatMap((pair) => ['--setenv', ...pair]);
  const container = cluster.plane.spawn('container', [
    'bwrap',
    ...sandbox.split(' '),
    ...mounts,
    '--clearenv',
    ...variables,
    ...config.Entrypoint,
    ...args,
  ]);

  const { port, path } = readinessProbe.httpGet;
  await container.waitUntil(
    () => container.log.includes('Watching moves') && container.log.includes('Watching tictactoes'),
  );
  expect((await fetch(`http://127.0.0.1:${port}${path}`)).status).toBe(200);
  expect(await (await fetch('http://127.0.0.1:8080/metrics')).text()).toContain(
    'nodejs_version_info{version="v24.',
  );

  await cluster.kubectl('apply -k dist/prod/games');
  await cluster.tableIn(NAMESPACE).expectSettled('sample', after(4));
  expect(await cluster.kubectl(`get leases -n ${NAMESPACE} -o name`)).toContain('tictactoe-operator');
});
