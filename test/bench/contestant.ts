// One implementation of MyProxy, with its own control plane and a watch on what it writes.
import { setTimeout as sleep } from 'node:timers/promises';
import { MyProxyKind } from '../../apis/myproxy.js';
import { installCrds } from '../../cli/local-cluster/install.js';
import { nginx } from '../../operator/controllers/myproxy/nginx.js';
import { kinds } from '../../toolkit/index.js';
import { collectionPath } from '../../toolkit/kinds/resource.js';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';
import { ControlPlane } from '../../toolkit/testing/control-plane.js';
import type { Daemon } from '../../toolkit/testing/daemon.js';
import { FaultProxy } from '../../toolkit/testing/proxy.js';
import { inLanes, timed } from './arena.js';
import { bareClient } from './floor.js';
import { observe } from './observer.js';
import { cpuSeconds, peakMiB } from './usage.js';

const PROXIES = collectionPath(MyProxyKind, 'default');
const DEPLOYMENTS = collectionPath(kinds.Deployment, 'default');

export class Contestant {
  private readonly send;
  private readonly waiting = new Map<string, () => void>();
  private readonly observers = [];
  private operator: Daemon;
  private model: string;
  private earlierPeak = 0;
  private proxy: FaultProxy | undefined;

  private constructor(
    readonly name: string,
    private readonly command,
    private readonly plane: ControlPlane,
    private readonly names: string[],
  ) {
    this.send = bareClient(plane, plane.adminToken);
  }

  static async create(name: string, command: string[], count: number) {
    const plane = await ControlPlane.start(controlPlaneBinaries());
    await installCrds(plane);
    const names = [...Array(count).keys()].map((index) => `proxy-${index}`);
    const contestant = new Contestant(name, command, plane, names);
    await contestant.prepare();
    return contestant;
  }

  /** Puts a loopback proxy before the operator's API server. Call it before the operator starts. */
  async addLatency(ms: number) {
    this.proxy = await FaultProxy.start(this.plane);
    this.proxy.fault = () => ({ afterwards: () => sleep(ms) });
  }

  /** From the start of the process until every MyProxy has a current status. */
  async burst() {
    const writesBefore = await this.writes();
    const all = Promise.all(this.names.map((name) => this.until(`status ${name}`)));
    const ms = await timed(() => this.start(all));
    await this.rest();
    const result = {
      ms,
      cpu: cpuSeconds(this.operator.process.pid),
      writes: (await this.writes()) - writesBefore,
    };
    // Only now, so that the burst does not pay for watching Deployments.
    this.observers.push(
      await observe(this.plane, kinds.Deployment, 'default', ({ metadata, spec }) => {
        if (metadata.generation > 2 && spec.replicas === 2) this.waiting.get(`repair ${metadata.name}`)?.();
      }),
    );
    return result;
  }

  async createOne(name: string) {
    await Promise.all([this.until(`status ${name}`), this.add(name)]);
  }

  /** Edits the Deployment, and resolves once that is undone. */
  async spoil(name: string) {
    const edit = () =>
      this.send('PATCH', `${DEPLOYMENTS}/${name}`, { spec: { replicas: 5 } }, 'merge-patch+json');
    await Promise.all([this.until(`repair ${name}`), edit()]);
  }

  /** Resolves to the time from the start of a new process until a MyProxy that is new has a status. */
  async restart(name: string) {
    this.earlierPeak = this.peakMiB();
    await this.operator.stop('SIGKILL');
    const answered = this.until(`status ${name}`);
    await this.add(name);
    const ms = await timed(() => this.start(answered));
    await this.rest();
    return ms;
  }

  peakMiB() {
    return Math.max(this.earlierPeak, peakMiB(this.operator.process.pid));
  }

  async end() {
    for (const stop of this.observers) stop();
    this.proxy?.stop();
    await this.plane.stop();
  }

  private async prepare() {
    // The peers are given our Deployment as the server stores it, so that all three own the same.
    const ours = {
      apiVersion: 'apps/v1',
      ...nginx('model', 'nginxinc/nginx-unprivileged:1.28.0-alpine', { a: 'b' }, 2),
    };
    this.model = JSON.stringify((await this.send('POST', `${DEPLOYMENTS}?dryRun=All`, ours)).spec);
    await inLanes(this.names, (name) => this.add(name));
    this.observers.push(
      await observe(this.plane, MyProxyKind, 'default', ({ metadata, status }) => {
        if (status.observedGeneration === metadata.generation)
          this.waiting.get(`status ${metadata.name}`)?.();
      }),
    );
  }

  private add(name: string) {
    const { apiVersion, kind } = MyProxyKind;
    return this.send('POST', PROXIES, { apiVersion, kind, metadata: { name } });
  }

  private until(what: string) {
    return new Promise<void>((resolve) => this.waiting.set(what, resolve));
  }

  private async start(until: Promise<unknown>) {
    const access = { user: { token: this.plane.adminToken }, server: this.proxy?.server };
    const env = {
      KUBECONFIG: this.plane.writeKubeconfig('operator', access),
      DEPLOYMENT_SPEC: this.model,
      PYTHONDONTWRITEBYTECODE: '1',
    };
    const operator = (this.operator = this.plane.spawn('operator', this.command, env));
    const hasExited = await Promise.race([until.then(() => false), operator.exited.then(() => true)]);
    if (hasExited) throw new Error(`${this.name} exited:\n${operator.log}`);
  }

  /** Until it uses no more than a twentieth of a core. */
  private async rest() {
    for (let before = -1, now; (now = cpuSeconds(this.operator.process.pid)) - before > 0.03; before = now)
      await sleep(600);
  }

  private async writes() {
    const lines = (await this.plane.kubectl(['get', '--raw=/metrics'])).split('\n');
    return lines
      .filter((line) =>
        /^apiserver_request_total.*resource="(deployments|myproxies)".*verb="(POST|PUT|PATCH|APPLY)"/.test(
          line,
        ),
      )
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }
}
