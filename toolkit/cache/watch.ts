// One watch of a cache: of one namespace, or of all. It knows whether it is healthy, and says so once.
import type { Selection } from '../client/client.js';
import { hasCode, messageOf } from '../client/errors.js';
import { type Kind, groupOf } from '../kinds/kind.js';
import type { KubeObject } from '../kinds/resource.js';
import type { Logger } from '../telemetry/logger.js';
import { type Gate, Reflector } from './reflector.js';
import type { Reader } from './server.js';
import type { Store } from './store.js';

export interface WatchContext {
  readonly client: Reader;
  readonly log: Logger;
  /** The watch has become current, or has failed. */
  readonly onStateChange: () => void;
}

/** What the watches of one cache share. */
interface CacheContext {
  /** Whether a refusal will end the process, which then reports it. */
  readonly isHopeless: () => boolean;
  readonly inTurn: Gate;
  /** The operator is healthy without this kind's CRD. */
  readonly mayBeMissing: boolean;
}

/** A kind that cannot be listed for this long is probably broken for every replica. */
const HOPE_MS = 60_000;

export class Watch<T extends KubeObject = KubeObject> {
  /** The same for this watch in every replica. */
  readonly id: string;
  readonly reflector: Reflector<T>;
  /** Why it may be behind. Undefined while it is up. */
  problem: string | undefined;
  hasListed = false;
  /** RBAC refuses it, as it does once a namespace has been deleted along with its Roles. */
  isForbidden = false;
  /** The kind may be missing, and has been found so since the last list. That is no problem or failure. */
  isMissing = false;

  private failure: { readonly since: number; readonly isRefusal: boolean } | undefined;

  constructor(
    readonly kind: Kind<T>,
    readonly selection: Selection,
    readonly store: Store<T>,
    { client, log, onStateChange }: WatchContext,
    { isHopeless, inTurn, mayBeMissing }: CacheContext,
  ) {
    const { namespace, labelSelector, fieldSelector, metadataOnly } = selection;
    this.id = [kind.plural, groupOf(kind), namespace, labelSelector, fieldSelector, metadataOnly].join('|');
    const where = namespace ? ` in the namespace ${namespace}` : ' in all namespaces';
    const what = kind.plural + (kind.scope === 'Cluster' ? '' : where);
    this.problem = `Not yet watching ${what}`;
    this.reflector = new Reflector(
      client,
      kind,
      selection,
      store,
      {
        onCurrent: () => {
          if (this.isMissing) this.problem = `Not yet watching ${what}`;
          this.hasListed = true;
          this.isMissing = false;
          onStateChange();
        },
        onWatching: () => {
          if (this.problem) log.info(`Watching ${what}`);
          this.problem = undefined;
          this.isForbidden = false;
          this.failure = undefined;
        },
        onFailure: (error) => {
          if (mayBeMissing && hasCode(error, 404)) {
            if (!this.isMissing) log.info(`Not watching ${what}: ${adviceOn(error, namespace)}`);
            this.isMissing = true;
            this.isForbidden = false;
            this.problem = this.failure = undefined;
            return onStateChange();
          }
          const problem = `Cannot watch ${what}: ${adviceOn(error, namespace)}`;
          this.failure = {
            since: this.failure?.since ?? performance.now(),
            isRefusal: hasCode(error, 403, 404),
          };
          this.isForbidden = hasCode(error, 403);
          if (problem !== this.problem && !isHopeless()) log.warn(problem);
          this.problem = problem;
          onStateChange();
        },
      },
      inTurn,
    );
  }

  get isFailing(): boolean {
    return this.failure !== undefined;
  }

  /** Whether it is current, or no other replica would do better, as when its CRD is missing. */
  get isSettled(): boolean {
    const { failure } = this;
    return (
      this.reflector.isCurrent ||
      this.isMissing ||
      (!!failure && (failure.isRefusal || performance.now() - failure.since > HOPE_MS))
    );
  }
}

function adviceOn(error: unknown, namespace: string | undefined): string {
  if (hasCode(error, 404)) return 'the CRD is not installed, or does not serve this version. Waiting for it.';
  if (!hasCode(error, 403)) return `${messageOf(error)}. Trying again.`;
  const orGone = namespace ? ', or stop serving the namespace if it has been deleted' : '';
  return `${messageOf(error)}. Grant that permission${orGone}.`;
}
