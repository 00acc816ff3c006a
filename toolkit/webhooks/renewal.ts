// Decides the next step in the life of the webhooks' certificate. A new one is trusted before it is served, and the
// old one stays trusted until no replica serves it, so a renewal has no gap.
import { X509Certificate, createPrivateKey } from 'node:crypto';
import type { KeyPair } from './server.js';

/** What the Secret holds. */
export interface Certificates {
  readonly serving?: KeyPair;
  /** It is served once the API server trusts it. */
  readonly next?: KeyPair;
  /** The certificate that was served before. */
  readonly previous?: string;
}

export type Step = 'create' | 'prepare' | 'switch' | 'retire';

export interface Situation {
  readonly isAskedFor: boolean;
  /** Whether the Secret and the API server have been as they are for long enough that everybody knows. */
  readonly hasSettled: boolean;
}

/** The share of its life after which a certificate is renewed. */
const RENEW_AFTER = 2 / 3;

export function nextStep(
  { serving, next, previous }: Certificates,
  { isAskedFor, hasSettled }: Situation,
): Step | undefined {
  if (!serving) return 'create';
  if (next) return hasSettled ? 'switch' : undefined;
  if (previous) return hasSettled ? 'retire' : undefined;
  const { validFrom, validTo } = new X509Certificate(serving.cert);
  const [from, to] = [Date.parse(validFrom), Date.parse(validTo)];
  return isAskedFor || Date.now() > from + (to - from) * RENEW_AFTER ? 'prepare' : undefined;
}

/** All that the API server has to trust. */
export const bundleOf = ({ previous, serving, next }: Certificates): string =>
  [previous, serving?.cert, next?.cert].filter(Boolean).join('');

/** @param data a Secret's. Whatever in it could not be served counts as absent */
export function certificatesIn(data: Readonly<Record<string, string>>, dnsName: string): Certificates {
  const text = (key: string): string => Buffer.from(data[key] ?? '', 'base64').toString();
  const pair = (name: string): KeyPair | undefined => {
    const [cert, key] = [usable(text(`${name}.crt`), dnsName), text(`${name}.key`)];
    return cert && attempt(() => new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
      ? { cert, key }
      : undefined;
  };
  return { serving: pair('tls'), next: pair('next'), previous: usable(text('previous.crt'), dnsName) };
}

/** As a merge patch of a Secret's data. */
export function dataOf({ serving, next, previous }: Certificates): Record<string, string | null> {
  const texts = {
    'tls.crt': serving?.cert,
    'tls.key': serving?.key,
    'next.crt': next?.cert,
    'next.key': next?.key,
    'previous.crt': previous,
  };
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, text ? btoa(text) : null]));
}

function usable(pem: string, dnsName: string): string | undefined {
  return attempt(() => {
    const certificate = new X509Certificate(pem);
    return certificate.checkHost(dnsName) && Date.parse(certificate.validTo) > Date.now()
      ? certificate.toString()
      : undefined;
  });
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}
