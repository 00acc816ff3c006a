// Where controller-runtime has a metric, ours has its name and labels, so existing dashboards and alerts work.
import { Counter, Gauge, Histogram, Registry, collectDefaultMetrics } from 'prom-client';
import type { ControllerMetrics, ControllerState, MetricsRegistry } from '../telemetry/metrics.js';

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const PER_CONTROLLER = ['controller'];
const PER_QUEUE = ['name', 'controller'];

export class Metrics implements MetricsRegistry {
  readonly registry = new Registry();

  private readonly controllers = new Map<string, () => ControllerState>();

  private readonly requests = this.counter('rest_client_requests_total', 'Requests to the API server.', [
    'code',
    'method',
    'host',
  ]);
  private readonly leading = this.gauge('leader_election_master_status', '1 while this replica leads.', [
    'name',
  ]);
  private readonly reconciles = this.counter('controller_runtime_reconcile_total', 'Passes, by result.', [
    'controller',
    'result',
  ]);
  private readonly errors = this.counter(
    'controller_runtime_reconcile_errors_total',
    'Passes that failed.',
    PER_CONTROLLER,
  );
  private readonly reconcileTime = this.histogram(
    'controller_runtime_reconcile_time_seconds',
    'Length of a pass.',
    PER_CONTROLLER,
  );
  private readonly workers = this.gauge(
    'controller_runtime_max_concurrent_reconciles',
    'Passes allowed at once.',
    PER_CONTROLLER,
  );
  private readonly adds = this.counter('workqueue_adds_total', 'Keys queued.', PER_QUEUE);
  private readonly retries = this.counter(
    'workqueue_retries_total',
    'Keys set to be tried again.',
    PER_QUEUE,
  );
  private readonly queueDuration = this.histogram(
    'workqueue_queue_duration_seconds',
    'Time that a key waited.',
    PER_QUEUE,
  );
  private readonly workDuration = this.histogram(
    'workqueue_work_duration_seconds',
    'Time spent on a key.',
    PER_QUEUE,
  );

  constructor() {
    const perController = (
      name: string,
      help: string,
      labels: string[],
      read: (state: ControllerState) => number,
    ): void =>
      this.gaugeOnScrape(name, help, labels, () =>
        [...this.controllers].map(([controller, state]) => [labels.map(() => controller), read(state())]),
      );
    perController('workqueue_depth', 'Keys waiting.', PER_QUEUE, ({ depth }) => depth);
    perController(
      'controller_runtime_active_workers',
      'Passes running now.',
      PER_CONTROLLER,
      (state) => state.runningSeconds.length,
    );
    perController(
      'workqueue_longest_running_processor_seconds',
      'Age of the oldest running pass.',
      PER_QUEUE,
      (state) => Math.max(0, ...state.runningSeconds),
    );
    perController(
      'workqueue_unfinished_work_seconds',
      'Summed age of the running passes.',
      PER_QUEUE,
      (state) => state.runningSeconds.reduce((sum, each) => sum + each, 0),
    );
    perController(
      'operator_failing_objects',
      'Objects whose passes have failed for 10 s or more.',
      PER_CONTROLLER,
      ({ failing }) => failing,
    );
    perController(
      'operator_braked_objects',
      'Objects with a write that the brake slows down.',
      PER_CONTROLLER,
      ({ braked }) => braked,
    );
    perController(
      'operator_paused_objects',
      'Objects that an annotation has paused.',
      PER_CONTROLLER,
      ({ paused }) => paused,
    );
  }

  /** Adds Node's own metrics. Measuring the event loop wakes the process a hundred times a second. */
  measureProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  countRequest(host: string, method: string, code: number | undefined): void {
    this.requests.inc({ host, method, code: code ?? '<error>' });
  }

  setLeading(lease: string, leading: boolean): void {
    this.leading.set({ name: lease }, Number(leading));
  }

  /**
   * A gauge that is worked out at each scrape. Each series has its label values in the order of their names.
   *
   * @param onFailure hears what `collect` throws. The scrape then goes on without this gauge
   */
  gaugeOnScrape(
    name: string,
    help: string,
    labelNames: readonly string[],
    collect: () => Iterable<readonly [readonly string[], number]>,
    onFailure?: (error: unknown) => void,
  ): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames,
      registers: [this.registry],
      collect: () => {
        gauge.reset();
        try {
          for (const [labels, value] of collect()) gauge.labels(...labels).set(value);
        } catch (error) {
          if (!onFailure) throw error;
          // Half of its series would be a wrong answer, where none is an honest one.
          gauge.reset();
          if (labelNames.length === 0) gauge.remove();
          onFailure(error);
        }
      },
    });
  }

  forController(controller: string, concurrency: number, state: () => ControllerState): ControllerMetrics {
    const queue = { name: controller, controller };
    this.controllers.set(controller, state);
    this.workers.set({ controller }, concurrency);
    // A series that starts at zero lets rate() see the first increase.
    for (const result of ['success', 'error', 'requeue']) this.reconciles.inc({ controller, result }, 0);
    this.errors.inc({ controller }, 0);
    this.reconcileTime.zero({ controller });
    for (const metric of [this.adds, this.retries]) metric.inc(queue, 0);
    return {
      adds: this.adds.labels(queue),
      retries: this.retries.labels(queue),
      queueDuration: this.queueDuration.labels(queue),
      workDuration: this.workDuration.labels(queue),
      reconciled: (result, seconds) => {
        this.reconciles.inc({ controller, result });
        this.reconcileTime.observe({ controller }, seconds);
        if (result === 'error') this.errors.inc({ controller });
      },
    };
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }

  private histogram(name: string, help: string, labelNames: string[]): Histogram {
    return new Histogram({ name, help, labelNames, buckets: SECONDS, registers: [this.registry] });
  }
}
