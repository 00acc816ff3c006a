// A slot is a place in an install's props whose value synthesis cannot have yet, or must not write down.
import * as pulumi from '@pulumi/pulumi';
import * as v from 'valibot';
import { type SettingSchemas, isSecret, problemWith, textOf } from '../define/settings.js';
import type { InstallOptions } from '../install/props.js';
import { IMAGE_RULE, isImageName } from '../kinds/names.js';
import type { InputProps } from './input-types.js';

export type PlainProps = InstallOptions & { readonly settings?: Readonly<Record<string, unknown>> };

interface SecretKeyRef {
  readonly name: string;
  readonly key: string;
}

export interface Slot {
  readonly input: unknown;
  /** Throws if the value will not do. The message holds no secret. */
  check(value: unknown, isSecret: boolean): void;
  fill(props: PlainProps, value: unknown): PlainProps;
  /** Only a setting and a variable can come from a Secret. */
  readonly inSecret?: {
    readonly key: string;
    textOf(value: unknown): string;
    fill(props: PlainProps, reference: SecretKeyRef): PlainProps;
  };
}

export function slotsOf(props: InputProps, schemas: SettingSchemas): Slot[] {
  return [
    ...imageSlots(props),
    ...annotationSlots(props),
    ...variableSlots(props),
    ...settingSlots(props, schemas),
  ];
}

/** Whether the value is, or holds, an output or a promise. */
export function isPending(value: unknown): boolean {
  if (pulumi.Output.isInstance(value) || value instanceof Promise) return true;
  return typeof value === 'object' && value !== null && Object.values(value).some(isPending);
}

function imageSlots(props: InputProps): Slot[] {
  return (['image', 'runtimeImage'] as const)
    .filter((prop) => isPending(props[prop]))
    .map((prop) => ({
      input: props[prop],
      check(value, isHidden) {
        if (typeof value === 'string' && isImageName(value)) return;
        const subject = isHidden ? 'The secret value' : JSON.stringify(value);
        throw new Error(`Bad ${prop}: ${subject} is not an image. ${IMAGE_RULE}`);
      },
      fill: (plain, value) => ({ ...plain, [prop]: value }),
    }));
}

function annotationSlots(props: InputProps): Slot[] {
  return (['podAnnotations', 'serviceAccountAnnotations'] as const).flatMap((prop) =>
    Object.entries(props[prop] ?? {})
      .filter(([, input]) => isPending(input))
      .map(([key, input]) => ({
        input,
        check: (value) => checkText(`${prop}.${key}`, value),
        fill: (plain, value) => ({ ...plain, [prop]: { ...plain[prop], [key]: value } }),
      })),
  );
}

function variableSlots({ env = [] }: InputProps): Slot[] {
  return env.flatMap(({ value: input, ...rest }, index): Slot[] => {
    if (!isPending(input)) return [];
    if (rest.valueFrom) throw new Error(`Bad env ${rest.name}: Set value or valueFrom, not both.`);
    const put = (plain: PlainProps, fields: object): PlainProps => ({
      ...plain,
      env: plain.env?.with(index, { ...rest, ...fields }),
    });
    return [
      {
        input,
        check: (value) => checkText(`env ${rest.name}`, value),
        fill: (plain, value) => put(plain, { value }),
        inSecret: {
          // A variable's name may hold characters that a Secret's key cannot.
          key: `env.${index}`,
          textOf: String,
          fill: (plain, secretKeyRef) => put(plain, { valueFrom: { secretKeyRef } }),
        },
      },
    ];
  });
}

function settingSlots({ settings, secretSettings = {} }: InputProps, schemas: SettingSchemas): Slot[] {
  return Object.entries((settings ?? {}) as Record<string, unknown>).flatMap(([name, given]): Slot[] => {
    const schema = schemas[name];
    // Synthesis refuses these two by name, without a look at the value.
    if (!schema || !Object.hasOwn(schemas, name) || Object.hasOwn(secretSettings, name)) return [];
    if (given === undefined || !(isPending(given) || isSecret(schema))) return [];
    const fill = (plain: PlainProps, value: unknown): PlainProps => ({
      ...plain,
      settings: { ...plain.settings, [name]: value },
      secretSettings: Object.fromEntries(
        Object.entries(plain.secretSettings ?? {}).filter(([other]) => other !== name),
      ),
    });
    const check = (value: unknown, isHidden: boolean): void => {
      const problem = (isHidden ? problemWithSecret : problemWith)(schema, value);
      if (problem) throw new Error(`Bad setting ${name}: ${problem}`);
    };
    if (!isPending(given)) check(given, true);
    return [
      {
        input: isSecret(schema) ? pulumi.secret(given) : given,
        check,
        fill,
        inSecret: {
          key: `setting.${name}`,
          textOf: (value) => textOf(schema, value),
          fill: (plain, reference) => ({
            ...fill(plain, undefined),
            secretSettings: { ...plain.secretSettings, [name]: reference },
          }),
        },
      },
    ];
  });
}

function checkText(place: string, value: unknown): void {
  if (typeof value !== 'string') throw new Error(`Bad ${place}: Use a string, not ${typeof value}.`);
}

/** A schema's own message quotes the value, and so may an error that one of its transformations throws. */
export function problemWithSecret(schema: v.GenericSchema, value: unknown): string | undefined {
  if (value === undefined) return problemWith(schema, value);
  const refusal = 'The value, which is secret, does not fit its schema';
  try {
    const [issue] = v.safeParse(schema, value).issues ?? [];
    return issue && `${refusal}. Expected: ${issue.expected ?? issue.type}.`;
  } catch {
    return `${refusal}.`;
  }
}
