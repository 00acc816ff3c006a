// valibot's formats, such as v.email(). Kubernetes has formats of the same names that take other values, or that it
// does not check, so each becomes valibot's own pattern.
import { type Field, type OpenApi, PROBLEM, both, fieldsOf } from './open-api.js';
import { patternOf } from './patterns.js';

export type Part = 'spec' | 'status';

/** Marks a `format` that is there only to give a CEL rule a timestamp or bytes. Its value names the action. */
export const FOR_RULES = 'x-format-for-rules';

const TYPED_FORMATS: Readonly<Record<string, string>> = {
  base64: 'byte',
  iso_date: 'date',
  iso_date_time: 'date-time',
};

/** What a status takes besides. A refused status would stop a controller that has always written such values. */
const IN_STATUS: Readonly<Record<string, OpenApi>> = {
  email: { format: 'email' },
  rfc_email: { format: 'email' },
  ipv4: { format: 'ipv4' },
  ipv6: { format: 'ipv6' },
  iso_time: { pattern: '^\\d\\d:\\d\\d:\\d\\d' },
  url: { format: 'uri' },
  uuid: { format: 'uuid' },
};

const HOST = String.raw`([^\x00-\x20#/:<>?@\[\\\]^|\x7f]+|\[[\da-fA-F:.]+\])`;
const PORT = String.raw`(:0*(\d{0,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?`;
const AUTHORITY = `([^/?#]*@)?${HOST}${PORT}`;

/** The outline of what `new URL` takes: a scheme, then a host if `//` follows. The web's schemes must have one. */
const URL_OUTLINE: OpenApi = {
  pattern: String.raw`^\s*[a-zA-Z][a-zA-Z\d+.-]*:(//(${AUTHORITY})?([/?#]|\s*$)|/?([^/]|$))`,
  not: { pattern: String.raw`^\s*(?i:https?|wss?|ftp):/*([?#]|\s*$)` },
};

/** Undefined if the action is not a format or a pattern. */
export function withFormat(
  schema: OpenApi,
  { type, requirement }: { readonly type: string; readonly requirement?: unknown },
  part: Part,
): OpenApi | undefined {
  const check = type === 'url' ? URL_OUTLINE : requirement instanceof RegExp && patternOf(requirement);
  if (!check) return undefined;
  if (PROBLEM in check) return check;
  if (type === 'iso_timestamp') {
    // The format stays, since `cdk8s import` and clients in other languages take the field's type from it.
    return { ...(part === 'spec' ? both(schema, check) : schema), format: 'date-time' };
  }
  // Objects that are stored under such a field hold whole timestamps, and must stay valid.
  const besides = type === 'iso_date_time' ? { format: 'date-time' } : part === 'status' && IN_STATUS[type];
  const format = TYPED_FORMATS[type];
  return {
    ...both(schema, besides ? { anyOf: [check, besides] } : check),
    ...(format && { format, [FOR_RULES]: type }),
  };
}

/** Such a format refuses some values that valibot takes, so it stays only where a rule may need it. */
export function dropUnreadFormats(root: OpenApi): void {
  for (const field of fieldsOf(root)) {
    const { schema } = field;
    const action = schema[FOR_RULES];
    if (!action) continue;
    delete schema[FOR_RULES];
    if (schema.type !== 'string' || !isReadByRule(field)) delete schema.format;
    else if (action === 'iso_date_time') {
      schema[PROBLEM] =
        'A CEL rule reads it, and v.isoDateTime() has no seconds or zone to make a timestamp of. Use v.isoTimestamp().';
    }
  }
}

/** Goes by the field's name, since a macro such as `all` reaches a field through a variable of its own. */
function isReadByRule({ schema, parents }: Field): boolean {
  const chain = [...parents, schema];
  return chain.some((holder, depth) => {
    const names = chain
      .slice(depth)
      .flatMap(({ properties = {} }, index) =>
        Object.keys(properties).filter((name) => properties[name] === chain[depth + index + 1]),
      );
    // A rule spells an odd character in a name as an escape, such as __dash__.
    const words = names.at(-1)?.match(/[a-zA-Z\d]+/g);
    const mention = words ? new RegExp(`(?<![a-z\\d])${words.join('\\w+')}(?![a-z\\d])`, 'i') : /self/i;
    return holder['x-kubernetes-validations']?.some(({ rule }) =>
      mention.test(withoutUntypedUses(rule, schema)),
    );
  });
}

/** `has()` and a comparison with the old value work on a field of any type. */
function withoutUntypedUses(rule: string, { format }: OpenApi): string {
  // Bytes have a size of their own. A time has none, so there it is that of the list around it.
  return (format === 'byte' ? rule : rule.replace(/\bsize\([\w.]+\)|[\w.]+\.size\(\)/g, ''))
    .replace(/\bhas\([\w.]+\)/g, '')
    .replace(/\bself((?:\.\w+)*) *[=!]= *oldSelf\1(?![\w.])/g, '')
    .replace(/\boldSelf((?:\.\w+)*) *[=!]= *self\1(?![\w.])/g, '');
}
