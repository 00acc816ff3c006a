// What controllers report to the process's metrics, which toolkit/process serves.

export interface QueueMetrics {
  readonly adds: { inc(): void };
  readonly queueDuration: { observe(seconds: number): void };
  readonly workDuration: { observe(seconds: number): void };
}

/** `requeue` is a pass that met a stale cache, which is routine. */
export type ReconcileResult = 'success' | 'error' | 'requeue';

/** A controller as it is at a scrape. */
export interface ControllerState {
  readonly depth: number;
  /** How long each running pass has taken so far. */
  readonly runningSeconds: readonly number[];
  readonly failing: number;
  readonly braked: number;
  readonly paused: number;
}

export interface ControllerMetrics extends QueueMetrics {
  readonly retries: { inc(): void };
  reconciled(result: ReconcileResult, seconds: number): void;
}

export interface MetricsRegistry {
  forController(name: string, concurrency: number, state: () => ControllerState): ControllerMetrics;
}
