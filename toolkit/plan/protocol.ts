// What the command `plan` and the process that runs the operator's code tell each other.
import { unescape } from 'node:querystring';
import type { Fields } from '../kinds/json.js';

export interface PlanRequest {
  /** A kubeconfig for the gateway, which turns each write into a dry run. */
  readonly kubeconfig: string;
  /** Limits the plan to the objects of this namespace. */
  readonly namespace?: string;
  /** For an object in a file that names none. */
  readonly defaultNamespace: string;
  readonly operatorNamespace?: string;
  /** The objects of `-f`. */
  readonly files: readonly (readonly [file: string, manifest: Fields])[];
  /** What the project has last synthesized as its install. */
  readonly synthesized: readonly Fields[];
  /** The operator's flags from the command line, which come after those of its install. */
  readonly flags: readonly string[];
}

export type PlanMessage =
  | { readonly isListening: true }
  | { readonly progress: { readonly done: number; readonly total: number } }
  /** The guard has refused something that belongs to no pass. */
  | { readonly stray: string }
  | { readonly error: string }
  | { readonly plan: Plan };

/** The channel on which the guard says what it has refused. */
export const REFUSALS_CHANNEL = 'cdk8s-tictactoe:plan:refusals';

/** The variable that tells the guard the one port to allow, on loopback. */
export const GATEWAY_PORT_VARIABLE = 'CDK8S_TICTACTOE_GATEWAY_PORT';

/** The user agent of the toolkit's own requests. */
export const PLANNER = 'cdk8s-tictactoe-plan';

/** A GET of these reaches into a pod, a Service or a node, where it can do anything. */
const CONNECTING =
  /^\/api\/v1\/(namespaces\/[^/]+\/(pods|services)|nodes)\/[^/]+\/(exec|attach|portforward|proxy)(\/|$)/;

/** Whether a request to the API server can change nothing. */
export function isRead(method: string, path: string, isUpgrade: boolean): boolean {
  const { pathname } = new URL(path, 'http://gateway');
  return method === 'GET' && !isUpgrade && !CONNECTING.test(unescape(pathname).replace(/\/+/g, '/'));
}

// The rest is printed by `plan -o json`, so it only ever grows. docs/plan.md describes it.

export interface Plan {
  readonly operator: string;
  /** Where the operator's flags were taken from. */
  readonly flagsFrom: string;
  /** How many objects have had a pass. */
  readonly objects: number;
  readonly changes: readonly PlannedChange[];
  readonly problems: readonly PlanProblem[];
  readonly notes: readonly string[];
}

export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
}

export type Effect = 'restarts' | 'runs' | 'destroys';

export interface PlannedChange extends ObjectRef {
  readonly action: 'create' | 'update' | 'replace' | 'delete';
  /** The object whose pass makes the change. Null for one that only a file makes. */
  readonly for: ObjectRef | null;
  readonly effects: readonly Effect[];
  readonly fields: readonly { readonly path: string; readonly before?: unknown; readonly after?: unknown }[];
  /** Why it is deleted or replaced, or restarts with no change to show. */
  readonly reason?: string;
  /** Why the API server could not try it. */
  readonly unchecked?: string;
}

export interface PlanProblem {
  readonly type: 'refused' | 'failed' | 'unplanned';
  readonly object: ObjectRef | null;
  readonly message: string;
  /** False if the object shows this very problem already, so that the plan changes nothing about it. */
  readonly isNew: boolean;
}
