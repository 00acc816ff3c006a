// Keeps the secret values that a pass has handled out of the text that it writes for people.

export const REDACTED = '[redacted]';

/** Shorter values, such as `true` or a port, are in every other message. */
const MIN_LENGTH = 6;

const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,256}:)[^\s/@]+(?=@)/g;

export class Secrets {
  /** In base64, as a Secret holds them. Few passes need them decoded. */
  private readonly values = new Set<string>();

  /** @param knownToAll text that is no secret even if a Secret holds it, such as the object's own name */
  constructor(private readonly knownToAll = '') {}

  get isEmpty(): boolean {
    return this.values.size === 0;
  }

  /** @param data a Secret's */
  add(data: object | undefined): void {
    for (const value of Object.values(data ?? {})) if (typeof value === 'string') this.values.add(value);
  }

  mask(text: string): string {
    const forms = [...this.values].flatMap((value) => this.formsOf(value, text.length));
    // The longest first, since a connection string may hold a password that is also there by itself.
    const masked = forms
      .sort((a, b) => b.length - a.length)
      .reduce((rest, form) => rest.replaceAll(form, REDACTED), text);
    return masked.includes('@') ? masked.replace(URL_PASSWORD, REDACTED) : masked;
  }

  /** The ways in which a message may spell the value. */
  private formsOf(base64: string, maxLength: number): string[] {
    if (base64.length > 4 * maxLength) return [];
    const text = Buffer.from(base64, 'base64').toString().trim();
    if (text.length < MIN_LENGTH || this.knownToAll.includes(text)) return [];
    return [base64, text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)];
  }
}

const MAX_RECENT = 64;

/** Those of the latest passes, for text that belongs to no pass, such as an exception in a timer. */
export class RecentSecrets {
  private readonly recent = new Set<Secrets>();

  add(secrets: Secrets): void {
    this.recent.add(secrets);
    const [oldest] = this.recent;
    if (oldest && this.recent.size > MAX_RECENT) this.recent.delete(oldest);
  }

  readonly mask = (text: string): string =>
    [...this.recent, new Secrets()].reduce((rest, secrets) => secrets.mask(rest), text);
}
