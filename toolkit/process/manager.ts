// Owns the life of the process: caches always run, and controllers run while this replica leads.
import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Caches } from '../cache/caches.js';
import { LiveCluster } from '../cache/live-cluster.js';
import { apiServer } from '../cache/server.js';
import { labelsUnder } from '../children/policy.js';
import { Client, type ClientOptions } from '../client/client.js';
import { SetupError } from '../client/errors.js';
import type { Transport } from '../client/transport.js';
import type { Controller } from '../controller/controller.js';
import { Depths } from '../controller/depths.js';
import { EventRecorder } from '../controller/events.js';
import { adviceOnLostNamespace } from '../controller/object/finalizer.js';
import { Watchdog } from '../controller/watchdog.js';
import { WorkQueue } from '../controller/workqueue.js';
import { finalizedKindsOf, isAdmission } from '../define/controller.js';
import { extensionsOf } from '../define/extensions.js';
import { type OperatorDefinition, enabledControllers } from '../define/operator.js';
import { HURRY_CHANNEL } from '../define/time-scale.js';
import { type Kind, idOf } from '../kinds/kind.js';
import type { Logger } from '../telemetry/logger.js';
import type { RecentSecrets } from '../telemetry/secrets.js';
import { createControllers } from './controllers.js';
import { type Health, serveEndpoints } from './endpoints.js';
import type { Extension, ExtensionHost, ExtensionModule } from './extension.js';
import { type Flags, childPolicyOf } from './flags.js';
import { LEASE_REQUEST_TIMEOUT_MS, LeaderElection } from './leader-election.js';
import { Metrics } from './metrics.js';
import { Questions } from './questions.js';

/** Work that takes longer is cut off. That is safe: the next leader derives what is left to do. */
const DRAIN_MS = 1500;

/** For a webhook's last requests. The pod's whole grace period is 30 s. */
const EXTENSIONS_DRAIN_MS = 10_000;

/** Each watch holds a connection. docs/performance.md has the measurement. */
const MANY_WATCHES = { count: 200, mebibytesEach: 0.12 };

/** A warning is logged once, unless this many others have come since. */
const MAX_REMEMBERED_WARNINGS = 1000;

export class Manager {
  private readonly name: string;
  private readonly metrics = new Metrics();
  private readonly events: EventRecorder;
  private readonly caches: Caches;
  private readonly controllers: Controller[];
  private readonly election: LeaderElection | undefined;
  private readonly stopping = new AbortController();
  private readonly watchdog = new Watchdog();
  private readonly finalizedKinds: Kind[];
  private readonly warnings = new Set<string>();
  private readonly extensionHost: ExtensionHost;
  private extensions: Extension[] = [];
  private leading: AbortController | undefined;
  private failure: Error | undefined;

  /** @param home the namespace for the Lease */
  constructor(
    operator: OperatorDefinition,
    private readonly flags: Flags,
    private readonly transport: Transport,
    home: string,
    private readonly log: Logger,
    private readonly secrets: RecentSecrets,
  ) {
    const { name } = operator;
    const [namespaces, policy] = [flags.namespace, childPolicyOf(flags)];
    this.name = name;
    const client = this.createClient({ term: () => this.election?.term });
    const enabled = enabledControllers(operator, flags.enable ?? []);
    this.finalizedKinds = finalizedKindsOf(enabled);
    this.events = new EventRecorder(client, name, (object) => labelsUnder(policy, object), log);
    this.caches = new Caches(namespaces, { client, log, onStateChange: () => this.onWatchChange() });
    const anyReplica = this.createClient({});
    this.extensionHost = {
      operator,
      controllers: enabled,
      flags,
      home,
      client,
      anyReplica,
      metrics: this.metrics,
      secrets,
      log,
    };
    this.controllers = createControllers(
      enabled.filter((each) => !isAdmission(each)),
      {
        name,
        pausedAnnotation: `${name}/paused`,
        namespaces,
        concurrency: flags.maxConcurrentReconciles,
        mayWrite: () => (this.election?.writeWindowMs() ?? Infinity) > 0,
        settings: flags.settings,
        policy,
        cluster: new LiveCluster(name, apiServer(client), this.caches),
        depths: new Depths(),
        watchdog: this.watchdog,
        secrets,
        events: this.events,
        metrics: this.metrics,
        log,
        queueFor: (_, options) => new WorkQueue(options),
      },
    );
    subscribe(HURRY_CHANNEL, (ms) => this.controllers.forEach((each) => each.hurry(ms as number)));
    if (flags.leaderElect) {
      const questions = new Questions(this.controllers, namespaces);
      this.election = new LeaderElection(
        this.createClient({ timeoutMs: LEASE_REQUEST_TIMEOUT_MS }),
        {
          lease: { namespace: home, name },
          labels: labelsUnder(policy),
          annotate: (annotations) => questions.answer(annotations),
          isEligible: () => this.isEligible(),
          onQuiet: ({ wroteUntil, marks }) => this.caches.catchUp(wroteUntil, marks),
          onChange: (leading) => this.setLeading(leading),
        },
        log,
      );
    }
    this.metrics.setLeading(name, false);
    this.metrics.gaugeOnScrape('operator_failing_watches', 'Watches that are failing.', ['resource'], () =>
      [...this.caches.failingByResource()].map(([resource, count]) => [[resource], count]),
    );
  }

  /** Resolves after `stop`, once work is drained and the Lease is free. */
  async run(): Promise<void> {
    const stopped = once(this.stopping.signal, 'abort');
    const { metricsBindAddress, healthProbeBindAddress } = this.flags;
    const addresses = {
      metricsAddress: metricsBindAddress || undefined,
      probeAddress: healthProbeBindAddress || undefined,
    };
    const { extensionHost: host } = this;
    const modules = await Promise.all(extensionsOf(host.operator, host.controllers).map((load) => load()));
    this.extensions = (modules as ExtensionModule[]).map((each) => each.createExtension(host));
    if (addresses.metricsAddress) this.metrics.measureProcess();
    const servers = await serveEndpoints(addresses, this.metrics, () => this.health());
    const reflectors = this.caches.watches.map(({ reflector }) => reflector);
    this.warnOfCost(reflectors.length);
    this.watchdog.start();
    // They go on until the controllers have stopped, whose last writes may need a webhook.
    const serving = new AbortController();
    const served = this.extensions.map(async (each) =>
      each.serve?.(serving.signal).catch((error: Error) => this.fail(error)),
    );
    let isDrained = false;
    try {
      // A look at the Lease comes first. If it stays free, the first lists prove that we have missed nothing.
      if (this.election) await this.election.start();
      else this.setLeading(true);
      await Promise.race([stopped, ...reflectors.map((reflector) => reflector.run())]);
      isDrained = await Promise.race([this.drain(), sleep(DRAIN_MS, false, { ref: false })]);
    } finally {
      for (const controller of this.controllers) controller.forbidWrites(SHUTDOWN);
      for (const reflector of reflectors) reflector.stop();
      await this.election?.stop(isDrained ? this.caches.highWaterMarks() : undefined);
      serving.abort();
      await Promise.race([Promise.all(served), sleep(EXTENSIONS_DRAIN_MS, undefined, { ref: false })]);
      for (const server of servers) server.close();
    }
    if (this.failure) throw this.failure;
  }

  stop(): void {
    this.stopping.abort();
  }

  private fail(error: Error): void {
    this.failure ??= error;
    this.stop();
  }

  private health(): Health {
    const lost = this.caches.lostNamespaces();
    const troubled = this.caches.watches.filter(({ problem }) => problem);
    const refusal = this.election?.refusal;
    const serving = this.extensions.flatMap((each) => each.health?.() ?? []);
    const isWatching =
      !refusal && troubled.every(({ selection }) => lost.includes(selection.namespace ?? ''));
    return {
      isReady: serving.length > 0 ? serving.every(({ isReady }) => isReady) : isWatching,
      problems: [
        ...serving.flatMap(({ problems }) => problems),
        refusal,
        ...troubled.map(({ problem }) => problem),
      ].filter((problem) => problem !== undefined),
    };
  }

  private onWatchChange(): void {
    const hopeless = this.caches.hopelessProblem();
    if (hopeless) return this.fail(new SetupError(hopeless));
    for (const { isForbidden, kind, selection } of this.caches.watches) {
      if (isForbidden && selection.namespace && this.finalizedKinds.some((each) => idOf(each) === idOf(kind)))
        this.warnOnce(adviceOnLostNamespace(kind, selection.namespace));
    }
    for (const controller of this.controllers) controller.resume();
    if (this.election?.writeWindowMs() === 0 && this.isEligible()) this.election.hurry();
  }

  /** One kind whose CRD is missing must not keep the others from being served. */
  private isEligible(): boolean {
    const namespaces = this.flags.namespace.length > 0 ? this.flags.namespace : [''];
    return (
      !this.stopping.signal.aborted &&
      this.caches.watches.every(({ isSettled }) => isSettled) &&
      (this.controllers.length === 0 ||
        this.controllers.some((controller) => namespaces.some((namespace) => controller.canSee(namespace))))
    );
  }

  private async drain(): Promise<true> {
    this.leading?.abort();
    await Promise.all(this.controllers.map((controller) => controller.stop(SHUTDOWN)));
    await this.events.flush();
    return true;
  }

  private setLeading(leading: boolean): void {
    this.metrics.setLeading(this.name, leading);
    this.leading?.abort();
    this.leading = leading ? new AbortController() : undefined;
    for (const extension of this.extensions) if (this.leading) extension.lead?.(this.leading.signal);
    for (const controller of this.controllers) {
      if (leading && !this.stopping.signal.aborted) {
        controller.start();
      } else {
        controller.forbidWrites(LOST_LEASE);
        void controller.stop(LOST_LEASE);
      }
    }
  }

  private warnOfCost(watches: number): void {
    if (watches < MANY_WATCHES.count) return;
    this.log.warn(
      `Serving ${this.flags.namespace.length} namespaces takes ${watches} watches, each with a connection, and about ${Math.round(watches * MANY_WATCHES.mebibytesEach)} MiB more memory. Raise the memory limit, split the namespaces between installs, or drop --namespace to serve all with one watch for each kind.`,
    );
  }

  private warnOnce(message: string, fields: object = {}): void {
    if (this.warnings.has(message)) return;
    if (this.warnings.size >= MAX_REMEMBERED_WARNINGS) this.warnings.clear();
    this.warnings.add(message);
    this.log.warn(fields, '%s', this.secrets.mask(message));
  }

  private createClient(options: Partial<ClientOptions>): Client {
    const { host } = new URL(this.transport.server);
    return new Client(this.transport, {
      ...options,
      fieldManager: this.name,
      onWarning: (text, path) => this.warnOnce(`The API server warns: ${text}`, { path: path.split('?')[0] }),
      onResponse: (method, code) => this.metrics.countRequest(host, method, code),
    });
  }
}

const SHUTDOWN = 'The operator is shutting down.';
const LOST_LEASE = 'This replica is no longer the leader.';
