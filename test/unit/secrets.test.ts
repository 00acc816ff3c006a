import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RecentSecrets, Secrets } from '../../toolkit/telemetry/secrets.js';

function masked(value: string, text: string) {
  const secrets = new Secrets();
  secrets.add({ value: Buffer.from(value).toString('base64') });
  return secrets.mask(text);
}

const SPELLINGS = {
  text: (value) => value,
  JSON: JSON.stringify,
  'JSON in JSON': (value) => JSON.stringify(JSON.stringify(value)),
  inspect,
  path: encodeURIComponent,
  form: (value) => `${new URLSearchParams({ a: value })}`,
};

test.each(Object.entries(SPELLINGS))('a value is masked as %s', (_, spell) => {
  const odd = fc.string({ unit: fc.constantFrom(...'a1 &!"\'\\%+.[$\n\t\u0001\u00a0é😀'), maxLength: 12 });
  fc.assert(
    fc.property(odd, (middle) => {
      const value = `head${middle}tail`;
      expect(masked(value, `Refused ${spell(value)}.`)).not.toMatch(/head|tail/);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a value is masked with Go's escapes", () => {
  expect(masked('pass\u00a0wo\u0001rd', String.raw`Invalid value: "pass\u00a0wo\x01rd"`)).toBe(
    'Invalid value: "[redacted]"',
  );
});

test.each(['u', 'us', 'use'])('a password is masked in the Basic credentials of the user %s', (user) => {
  expect(masked('correct-horse', `Basic ${btoa(`${user}:correct-horse`)}`)).toMatch(
    /^Basic .{2,6}\[redacted\].{0,3}$/,
  );
});

test('the start of a value is masked where JSON.parse quotes it', () => {
  expect(() => JSON.parse('correct-horse-battery-staple-1234567890')).toThrow(
    expect.toSatisfy(({ message }) => masked('other!', message) === 'The text [redacted] is not valid JSON'),
  );
});

test("a setting's URL is masked whole after another mask has taken its password, and so is the password alone", () => {
  const url = 'https://bob:p%40ssword@example.com/hook?token=abcdef';
  const { mask } = new RecentSecrets([url]);
  expect(mask(new Secrets().mask(`to ${url}`))).toBe('to [redacted]');
  expect(mask('as p@ssword or p%40ssword')).toBe('as [redacted] or [redacted]');
});
