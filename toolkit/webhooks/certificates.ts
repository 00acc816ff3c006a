// Keeps the webhooks' certificate in its Secret and in the API server's trust. Every replica does this, since none can
// lead before the webhooks work. Each write is conditional, so they cannot get in each other's way.
import { setTimeout as sleep } from 'node:timers/promises';
import { Reflector } from '../cache/reflector.js';
import { Store } from '../cache/store.js';
import { SetupError, hasCode, messageOf } from '../client/errors.js';
import { webhookNames } from '../define/extensions.js';
import { scaled } from '../define/time-scale.js';
import { kinds } from '../kinds/built-in.js';
import type { ExtensionHost } from '../process/extension.js';
import { type Certificates, type Step, bundleOf, certificatesIn, dataOf, nextStep } from './renewal.js';
import type { KeyPair } from './server.js';
import { type Target, publish } from './trust.js';

/** Long enough for each API server to learn of a new bundle, and for each replica of a new certificate. */
const SETTLE_MS = scaled(15_000);
const FIRST_SETTLE_MS = 500;
const AT_REST_MS = 600_000;
const RETRY_MS = 1000;

/** Where the certificate comes from. */
export interface CertificateSource {
  /** Whether the API server has been told to trust what is served. */
  readonly isTrusted: boolean;
  readonly problem: string | undefined;
  /** Resolves once the signal has aborted. */
  run(use: (keys: KeyPair) => Promise<void>, signal: AbortSignal): Promise<void>;
}

export class OwnCertificates implements CertificateSource {
  isTrusted = false;
  problem: string | undefined;

  private readonly service: { readonly namespace: string; readonly name: string };
  private readonly secret: { readonly namespace: string; readonly name: string };
  private held: Certificates = {};
  private hasPublished = false;
  private changedAt = performance.now();
  private pause = new AbortController();

  constructor(
    private readonly host: ExtensionHost,
    private readonly targets: readonly Target[],
  ) {
    const { service, secret } = webhookNames(host.operator.name, host.home);
    this.service = { namespace: host.home, name: service };
    this.secret = { namespace: host.home, name: secret };
  }

  async run(use: (keys: KeyPair) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { anyReplica, log } = this.host;
    const reflectors = [{ resource: kinds.Secret, ...this.secret }, ...this.targets].map(
      ({ resource, name, ...where }) => {
        const selection = { ...where, fieldSelector: `metadata.name=${name}`, metadataOnly: true };
        return new Reflector(anyReplica, resource, selection, new Store(() => this.pause.abort()), {});
      },
    );
    for (const reflector of reflectors) void reflector.run();
    signal.addEventListener('abort', () => this.pause.abort());
    while (!signal.aborted) {
      this.pause = new AbortController();
      const delayMs = await this.sync(use).catch((error: unknown) => {
        if (error instanceof SetupError) throw error;
        // Another replica was quicker.
        if (hasCode(error, 409)) return 100;
        const problem = `Cannot keep the webhooks' certificate: ${messageOf(error)}`;
        if (problem !== this.problem) log.warn('%s', (this.problem = problem));
        return RETRY_MS;
      });
      await sleep(delayMs, undefined, { signal: this.pause.signal }).catch(() => undefined);
    }
    for (const reflector of reflectors) reflector.stop();
  }

  /** Resolves to how long to wait for the next, unless something changes. */
  private async sync(use: (keys: KeyPair) => Promise<void>): Promise<number> {
    const { anyReplica: client, operator } = this.host;
    // Before the Secret, so that a bundle which is out of date meets a conflict.
    const seen = await Promise.all(
      this.targets.map(({ resource, name }) => client.get(resource, { namespace: '', name })),
    );
    const secret = await client.get(kinds.Secret, this.secret);
    if (!secret) throw new Error(`the Secret ${this.secret.name} is missing. Apply the install again.`);
    const dnsName = `${this.service.name}.${this.service.namespace}.svc`;
    const stored = certificatesIn(secret.data ?? {}, dnsName);
    const renewAnnotation = `${operator.name}/renew`;

    if (stored.serving) {
      if (JSON.stringify(stored) !== JSON.stringify(this.held)) this.changedAt = performance.now();
      if (stored.serving.cert !== this.held.serving?.cert) await use(stored.serving);
      this.held = stored;
      const trust = { service: this.service, bundle: bundleOf(stored), manager: operator.name };
      for (const [index, target] of this.targets.entries()) {
        const object = seen[index];
        // One that is applied later is seen by its watch.
        if (
          object &&
          (await publish(client, target, object, trust).catch((error: unknown) => this.unsettled(error)))
        )
          [this.changedAt, this.hasPublished] = [performance.now(), true];
      }
      // Whoever waits for this replica to be ready sends a request at once.
      if (!this.isTrusted && this.hasPublished) await sleep(FIRST_SETTLE_MS);
      [this.isTrusted, this.problem] = [true, undefined];
    }
    const hasSettled = performance.now() - this.changedAt >= SETTLE_MS;
    const step = nextStep(stored, {
      hasSettled,
      isAskedFor: renewAnnotation in (secret.metadata.annotations ?? {}),
    });
    if (!step) return stored.next || stored.previous ? SETTLE_MS / 10 : AT_REST_MS;

    const data = dataOf(await this.after(step, stored, dnsName));
    const annotations = step === 'prepare' ? { [renewAnnotation]: null } : undefined;
    await client.patch(kinds.Secret, secret, { metadata: { annotations }, ...{ data } });
    this.host.log.info(NEWS[step]);
    return 0;
  }

  private unsettled(error: unknown): never {
    this.changedAt = performance.now();
    throw error;
  }

  private async after(step: Step, { serving, next }: Certificates, dnsName: string): Promise<Certificates> {
    const fresh = async (): Promise<KeyPair> => (await import('./self-signed.js')).selfSigned(dnsName);
    switch (step) {
      case 'create': {
        // A Secret that somebody has emptied gets back what the API server trusts, and then a renewal with no gap.
        const trusted = certificatesIn(dataOf(this.held) as Record<string, string>, dnsName);
        return trusted.serving
          ? { ...trusted, next: trusted.next ?? (await fresh()) }
          : { serving: await fresh() };
      }
      case 'prepare':
        return { serving, next: await fresh() };
      case 'switch':
        return { serving: next, previous: serving?.cert };
      case 'retire':
        return { serving };
    }
  }
}

const NEWS: Readonly<Record<Step, string>> = {
  create: "Stored the webhooks' certificate",
  prepare: 'Made a new certificate for the webhooks, which is served once the API server trusts it',
  switch: "Serving the webhooks' new certificate",
  retire: "The webhooks' old certificate is no longer trusted",
};
