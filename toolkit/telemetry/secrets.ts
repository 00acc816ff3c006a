// Keeps secret settings, and the secret values that a pass has handled, out of the text that is written for people.

import { unescape } from 'node:querystring';

export const REDACTED = '[redacted]';

/** Shorter values, such as `true` or a port, are in every other message. */
const MIN_LENGTH = 6;

const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,256}:)[^\s/@]+(?=@)/g;

/** What `JSON.parse` quotes of a text that it cannot read. */
const JSON_EXCERPT = /Unexpected token '.', (\.{3})?".{0,80}"(\.{3})?(?= is not valid JSON)/gs;

/** One character, or a run of backslashes. */
const NOT_ALPHANUMERIC = /\\+|[^a-z0-9]/giu;

/** A longer value, such as a private key, is too much for a pattern. */
const MAX_ESCAPED_LENGTH = 1000;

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
    // The longest first, since a connection string may hold a password that is also there by itself.
    const masked = [...this.values]
      .filter((base64) => base64.length <= 4 * text.length)
      .sort((a, b) => b.length - a.length)
      .reduce((rest, base64) => this.maskOne(rest, base64), text)
      .replace(JSON_EXCERPT, `The text ${REDACTED}`);
    return masked.includes('@') ? masked.replace(URL_PASSWORD, REDACTED) : masked;
  }

  private maskOne(text: string, base64: string): string {
    const value = Buffer.from(base64, 'base64').toString().trim();
    if (value.length < MIN_LENGTH || this.knownToAll.includes(value)) return text;
    const forms = [base64, value, ...[0, 1, 2].map((offset) => base64Within(value, offset))];
    // Another mask may have come first, and taken only the password out of a URL.
    forms.push(value.replace(URL_PASSWORD, REDACTED));
    const masked = forms.reduce((rest, form) => rest.replaceAll(form, REDACTED), text);
    const words = value.split(NOT_ALPHANUMERIC);
    const mayBeEscaped =
      words.length > 1 && value.length <= MAX_ESCAPED_LENGTH && words.every((word) => masked.includes(word));
    if (!mayBeEscaped) return masked.replaceAll(JSON.stringify(value).slice(1, -1), REDACTED);
    return masked.replace(new RegExp(value.replace(NOT_ALPHANUMERIC, spellingsOf), 'g'), REDACTED);
  }
}

/** The value's share of the base64 of a longer text, such as `user:password`, that has this many bytes before it. */
function base64Within(value: string, offset: number): string {
  const bytes = Buffer.from(' '.repeat(offset) + value);
  return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
}

/** A pattern for a character as it is, in a URL or a form, or escaped once or twice as JSON and Go do. */
function spellingsOf(character: string): string {
  if (character.startsWith('\\')) return '(?:\\\\|%5C)+';
  const itself = character.replace(/[$()*+.?[\]^{|}]/, '\\$&');
  const encoded = Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
  const escape = `\\\\{1,3}(?:${itself}|[abfnrtv]|x\\w{2}|u\\w{4}|U\\w{8})`;
  return `(?:${encoded}|${itself}|${escape}${character === ' ' ? '|\\+' : ''})`;
}

const MAX_RECENT = 64;

/** Those of the settings and of the latest passes, for text that belongs to no pass, such as an exception in a timer. */
export class RecentSecrets {
  private readonly recent = new Set<Secrets>();
  private readonly settings: readonly string[];

  /** @param concealed the secret values among the settings */
  constructor(concealed: readonly string[]) {
    // A client is likely to quote a URL's password by itself.
    const passwords = concealed.flatMap((text) => text.match(URL_PASSWORD) ?? []);
    this.settings = [
      ...new Set([...concealed, ...passwords, ...passwords.map((each) => unescape(each))]),
    ].map((text) => Buffer.from(text).toString('base64'));
  }

  /** What a pass or a review starts with. */
  startFor(knownToAll = ''): Secrets {
    const secrets = new Secrets(knownToAll);
    secrets.add(this.settings);
    return secrets;
  }

  add(secrets: Secrets): void {
    this.recent.add(secrets);
    const [oldest] = this.recent;
    if (oldest && this.recent.size > MAX_RECENT) this.recent.delete(oldest);
  }

  readonly mask = (text: string): string =>
    [...this.recent, this.startFor()].reduce((rest, secrets) => secrets.mask(rest), text);
}
