// The errors that mean something between a controller and the toolkit.
import type { Readiness } from './context.js';
import { notReady } from './readiness.js';

/**
 * Throw this when trying again cannot help. The object shows `Ready` False and `Stalled` True with this reason
 * and message, and waits for a change. Any other error is tried again, with a growing delay.
 */
export class TerminalError extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/**
 * A quota, a policy, a webhook, RBAC or validation turned down one write. Other writes may still succeed. Let
 * it end the pass, or throw it later: the head then shows it, and the pass is tried again.
 */
export class WriteRejected extends Error {
  /** The `Ready` condition that stands for it. */
  get readiness(): Readiness {
    return notReady('WriteRejected', `${this.message}. Remove the cause; the operator keeps trying.`);
  }
}

/** Someone else's object has the name that a child needs. */
export class NameConflict extends WriteRejected {
  override get readiness(): Readiness {
    return notReady('NameConflict', this.message);
  }
}

/** The cluster lacks the CRD of a kind that the controller has just used. */
export class KindMissing extends WriteRejected {
  constructor({ apiVersion, kind }: { apiVersion: string; kind: string }) {
    super(`The cluster does not serve the kind ${kind} of ${apiVersion}. Install its CRD.`);
  }

  override get readiness(): Readiness {
    return notReady('KindMissing', this.message);
  }
}

/** Another writer has set a field that a patch needs. */
export class FieldConflict extends WriteRejected {
  override get readiness(): Readiness {
    return notReady('FieldConflict', this.message);
  }
}

/** A patch is for an object that does not exist. */
export class TargetMissing extends WriteRejected {
  constructor(title: string) {
    super(`The ${title} does not exist, and a patch never creates its object. Create it.`);
  }

  override get readiness(): Readiness {
    return notReady('TargetMissing', this.message);
  }
}

/** @param namespace empty for all of them, or for a cluster-scoped kind */
export function outOfReach({ kind }: { kind: string }, namespace: string, option: string): TerminalError {
  const where = namespace ? `in the namespace ${namespace}` : 'outside this namespace';
  return new TerminalError(
    'OutOfReach',
    `The controller may not use a ${kind} ${where}. Name one in this namespace, or set allNamespaces for the kind under "${option}".`,
  );
}

export const invalidChild = (message: string): TerminalError => new TerminalError('InvalidChild', message);

/** The compiler catches this too, except for constructs and for code without types. */
export function undeclared(
  { apiVersion, kind }: { apiVersion?: string; kind: string },
  option: string,
): TerminalError {
  return new TerminalError(
    'UndeclaredKind',
    `The controller uses ${kind}${apiVersion ? ` of ${apiVersion}` : ''} without declaring it. Add the kind to its "${option}".`,
  );
}
