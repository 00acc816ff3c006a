// The API server quotes what it refuses, up to a whole pod template with the passwords in its variables. Its
// words go on to statuses, Events and logs, so this takes out all but the short values that explain a refusal.

/** A struct, a list or a long string, between "Invalid value: " and the explanation. */
const QUOTED_VALUE =
  /(?<=(?:Invalid|Duplicate|Unsupported) value): (?:[\w.*&[\]]*[{[].*[}\]]|".{100,}")(?=: |$)/s;

/** How a malformed apply shows the value that it did not expect. */
const GO_VALUE = /&?value\.\w+\{.*\}/g;

export function withoutValues(
  message: string,
  causes: readonly { readonly message?: string }[] = [],
): string {
  const shortened = causes.reduce(
    // After the first line comes a diff of the old and the new object.
    (text, { message: cause }) =>
      cause ? text.replace(cause, () => cause.replace(QUOTED_VALUE, '').replace(/\n.*/s, '')) : text,
    message,
  );
  return (causes.length > 0 ? shortened : shortened.replace(QUOTED_VALUE, '')).replace(
    GO_VALUE,
    'another type',
  );
}
