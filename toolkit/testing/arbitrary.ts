// Generates values from a CRD's schema. Some may break a rule that only the whole schema shows, so check each.
import fc from 'fast-check';
import type { OpenApi } from '../install/crd/open-api.js';

const MAX_ITEMS = 3;

const FORMATS: Readonly<Record<string, fc.Arbitrary<string>>> = {
  'date-time': fc
    .date({ min: new Date(0), max: new Date('2100-01-01'), noInvalidDate: true })
    .map((date) => date.toISOString()),
  date: fc
    .date({ min: new Date(0), max: new Date('2100-01-01'), noInvalidDate: true })
    .map((date) => date.toISOString().slice(0, 10)),
  email: fc.emailAddress(),
  ipv4: fc.ipV4(),
  ipv6: fc.ipV6(),
  uri: fc.webUrl(),
  uuid: fc.uuid(),
  byte: fc.base64String(),
};

export function arbitraryOf({ allOf = [], ...own }: OpenApi): fc.Arbitrary<unknown> {
  const schema = Object.assign({}, ...allOf, own) as OpenApi &
    Partial<Record<`${'min' | 'max'}${'Length' | 'Items'}`, number>>;
  const {
    type,
    format,
    pattern,
    minLength,
    maxLength,
    minItems = 0,
    maxItems = Infinity,
    minimum: min,
    maximum: max,
  } = schema;
  const plain = (): fc.Arbitrary<unknown> => {
    if (schema.enum) return fc.constantFrom(...schema.enum);
    if (schema['x-kubernetes-int-or-string']) return fc.oneof(fc.nat(), fc.nat().map(String));
    if (type === 'boolean') return fc.boolean();
    if (type === 'integer')
      return fc.integer({
        min: Math.ceil(min ?? Math.min(-(2 ** 31), max ?? 0)),
        max: Math.floor(max ?? Math.max(2 ** 31 - 1, min ?? 0)),
      });
    // JSON has no negative zero.
    if (type === 'number')
      return fc.double({ min: min ?? -1e9, max: max ?? 1e9, noNaN: true }).map((number) => number + 0);
    if (type === 'array')
      return fc.array(arbitraryOf(schema.items ?? {}), {
        minLength: minItems,
        maxLength: Math.min(maxItems, minItems + MAX_ITEMS),
      });
    if (type === 'object') return objectOf(schema);
    if (type !== 'string') return fc.oneof(fc.nat(), fc.string());
    const text =
      FORMATS[format ?? ''] ??
      (pattern ? fc.stringMatching(new RegExp(pattern)) : fc.string({ minLength, maxLength }));
    return text;
  };
  return schema.nullable ? fc.option(plain()) : plain();
}

function objectOf({
  properties = {},
  required = [],
  additionalProperties: values,
}: OpenApi): fc.Arbitrary<unknown> {
  if (values)
    return fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), arbitraryOf(values), {
      maxKeys: MAX_ITEMS,
      noNullPrototype: true,
    });
  const fields = Object.entries(properties).map(([name, field]) => [name, arbitraryOf(field)] as const);
  return fc.record(Object.fromEntries(fields), { requiredKeys: required, noNullPrototype: true });
}
