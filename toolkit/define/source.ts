// A source turns events from outside the cluster into passes.
import type { BaseContext } from './context.js';

/** What a source is handed. Its signal aborts at shutdown, when the Lease is lost, and when the source has failed. */
export interface SourceContext<Settings> extends Omit<BaseContext<Settings>, 'isPlan'> {
  /** Starts a pass for this object, if there is one. Several calls may lead to a single pass. */
  enqueue(object: { readonly name: string; readonly namespace?: string }): void;
  /** Starts a pass for every object. */
  enqueueAll(): void;
}

/** It is called when this replica starts to lead. If it throws, it is called again after a growing delay. */
export type Source<Settings> = (context: SourceContext<Settings>) => unknown;
