// Starts a cluster of one node inside the namespaces that main.ts made. It all ends with their first process.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon } from '../../toolkit/testing/daemon.js';
import { run, succeed } from '../support/run.js';
import { debianFiles, kubernetesPrograms } from './programs.js';
import {
  FOLDER,
  KUBECONFIG,
  KUBELET,
  NETWORK,
  NODE_IP,
  SERVICE_RANGE,
  containerdConfig,
} from './settings.js';

const ETCD = 'http://127.0.0.1:2379';

function write(file: string, content: string | object) {
  writeFileSync(join(FOLDER, file), typeof content === 'string' ? content : JSON.stringify(content));
  return join(FOLDER, file);
}

function start(program: string, ...args: string[]) {
  const daemon = new Daemon([program, ...args], { cwd: FOLDER, logFile: join(FOLDER, `${program}.log`) });
  // Otherwise vitest waits ten seconds for it at the end.
  daemon.process.unref();
  return daemon;
}

const works = (program: string, line: string) => async () => (await run(program, line.split(' '))).code === 0;

async function startControlPlane() {
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const key = write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  const certificate = join(FOLDER, 'apiserver.crt');
  const config = {
    clusters: [
      { name: 'node', cluster: { server: `https://${NODE_IP}`, 'certificate-authority': certificate } },
    ],
    users: [{ name: 'node', user: { token } }],
    contexts: [{ name: 'node', context: { cluster: 'node', user: 'node' } }],
    'current-context': 'node',
  };
  writeFileSync(KUBECONFIG, JSON.stringify(config));

  start('etcd', `--listen-client-urls=${ETCD}`, `--advertise-client-urls=${ETCD}`);
  await start(
    'kube-apiserver',
    `--etcd-servers=${ETCD}`,
    `--advertise-address=${NODE_IP}`,
    `--service-cluster-ip-range=${SERVICE_RANGE}`,
    `--token-auth-file=${write('tokens.csv', `${token},admin,admin,system:masters\n`)}`,
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    '--secure-port=443',
    '--cert-dir=.',
    '--authorization-mode=RBAC',
    '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
    '--kubelet-preferred-address-types=InternalIP',
    // With no kube-proxy, a webhook's Service has no address that works, so the API server goes to its endpoints.
    '--enable-aggregator-routing=true',
    // A test assigns uids to pods with a MutatingAdmissionPolicy.
    '--feature-gates=WatchList=false,MutatingAdmissionPolicy=true',
    '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
  ).waitUntil(works('kubectl', 'get --raw=/readyz'));

  const alone = [`--kubeconfig=${KUBECONFIG}`, '--leader-elect=false', '--secure-port=0'];
  start('kube-scheduler', ...alone);
  start(
    'kube-controller-manager',
    ...alone,
    `--root-ca-file=${certificate}`,
    `--flex-volume-plugin-dir=${KUBELET.volumePluginDir}`,
  );
}

async function startContainerd() {
  mkdirSync(join(FOLDER, 'cni'));
  write('cni/pods.conflist', NETWORK);
  const containerd = start('containerd', `--config=${write('containerd.toml', containerdConfig())}`);
  await containerd.waitUntil(works('ctr', 'version'));
  for (const archive of readdirSync(join(FOLDER, 'images'))) {
    await succeed('ctr', ['images', 'import', join(FOLDER, 'images', archive)]);
  }
}

export default async function setup() {
  if (!FOLDER)
    throw new Error('A kubelet would take over this machine. Use "npm run test:node", which isolates it.');
  const programs = [
    join(kubernetesPrograms().kubelet, '..'),
    `${debianFiles()}/usr/bin`,
    `${debianFiles()}/usr/sbin`,
  ];
  // The daemons and the tests inherit these.
  Object.assign(process.env, {
    PATH: [...programs, process.env.PATH].join(':'),
    KUBECONFIG,
    KUBECACHEDIR: join(FOLDER, 'kubectl-cache'),
    CONTAINERD_NAMESPACE: 'k8s.io',
  });

  await Promise.all([startControlPlane(), startContainerd()]);
  const kubelet = start(
    'kubelet',
    `--config=${write('kubelet.json', KUBELET)}`,
    `--kubeconfig=${KUBECONFIG}`,
    `--node-ip=${NODE_IP}`,
  );
  await kubelet.waitUntil(works('kubectl', 'wait --for=condition=Ready node/node'));
  const info = 'jsonpath={.status.nodeInfo.kubeletVersion} and {.status.nodeInfo.containerRuntimeVersion}';
  console.log(`Testing on a node with kubelet ${await succeed('kubectl', ['get', 'node/node', '-o', info])}`);
}
