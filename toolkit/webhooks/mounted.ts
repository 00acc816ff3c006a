// A certificate that somebody else keeps, such as cert-manager, in a folder that the kubelet updates.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError, messageOf } from '../client/errors.js';
import { scaled } from '../define/time-scale.js';
import type { Logger } from '../telemetry/logger.js';
import type { CertificateSource } from './certificates.js';
import type { KeyPair } from './server.js';

const REREAD_MS = scaled(5000);

export class MountedCertificate implements CertificateSource {
  readonly isTrusted = true;
  problem: string | undefined;

  constructor(
    private readonly folder: string,
    private readonly log: Logger,
  ) {}

  async run(use: (keys: KeyPair) => Promise<void>, signal: AbortSignal): Promise<void> {
    const read = (file: string): Promise<string> => readFile(join(this.folder, file), 'utf8');
    for (
      let served: string | undefined;
      !signal.aborted;
      await sleep(REREAD_MS, undefined, { signal }).catch(() => undefined)
    ) {
      try {
        const keys = { cert: await read('tls.crt'), key: await read('tls.key') };
        if (keys.cert !== served) await use(keys);
        [served, this.problem] = [keys.cert, undefined];
      } catch (error) {
        if (error instanceof SetupError) throw error;
        const problem = `Cannot use the certificate in ${this.folder}: ${messageOf(error)}`;
        if (problem !== this.problem) this.log.warn('%s', (this.problem = problem));
      }
    }
  }
}
