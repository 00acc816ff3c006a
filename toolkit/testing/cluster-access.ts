// What a test's helpers need of any cluster, even one that this process did not start.
import { kinds } from '../kinds/built-in.js';
import type { KubeObject } from '../kinds/resource.js';
import type { KeptStatus } from '../kinds/status.js';
import { Admin } from './admin.js';
import { ReadyPods } from './ready-pods.js';

export class ClusterAccess {
  readonly admin: Admin;
  readonly pods: ReadyPods;

  constructor(
    kubeconfig: string,
    /** How long any wait may take. */
    readonly timeoutMs: number,
  ) {
    this.admin = new Admin(kubeconfig);
    this.pods = new ReadyPods(this.admin);
  }

  /** Whether waiting is in vain, because the operator has exited. */
  hasCrashed(): boolean {
    return false;
  }

  /** Called after each of a test's own writes. */
  noteWrite(): void {}

  /** An error that says what went wrong, and all that could explain it. */
  async failure(summary: string, object?: KubeObject): Promise<Error> {
    const sections = [
      this.hasCrashed() ? `${summary}\nThe operator has exited.` : summary,
      ...(object
        ? [section('Conditions', conditionsOf(object)), section('Events', await this.eventsOf(object))]
        : []),
      ...this.operatorSections(),
    ];
    return new Error(sections.join('\n\n'));
  }

  protected operatorSections(): string[] {
    return [];
  }

  private async eventsOf({ metadata }: KubeObject): Promise<string[]> {
    const events = await this.admin.list(
      kinds.Event,
      undefined,
      `?fieldSelector=involvedObject.uid=${metadata.uid}`,
    );
    return events.map(({ type, reason, message }) => `${type} ${reason}: ${message}`);
  }
}

export function section(title: string, lines: readonly string[]): string {
  return [`${title}:`, ...(lines.length > 0 ? lines : ['none'])].join('\n  ');
}

function conditionsOf({
  metadata,
  status,
}: KubeObject & { readonly status?: Partial<KeptStatus> }): string[] {
  return (status?.conditions ?? []).map(({ type, status: value, reason, message, observedGeneration }) => {
    const isOld = observedGeneration !== undefined && observedGeneration !== metadata.generation;
    const age = isOld ? ` (about generation ${observedGeneration} of ${metadata.generation})` : '';
    return `${type}=${value} ${reason ?? ''}: ${message ?? ''}${age}`;
  });
}
