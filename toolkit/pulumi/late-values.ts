// Synthesis needs plain values, and a preview has to list every resource while an output is still unknown. So a
// draft with stand-ins says which objects there are, and a second synthesis fills them in once the inputs settle.
import * as pulumi from '@pulumi/pulumi';
import type { SettingSchemas } from '../define/settings.js';
import type { InstallObject } from '../install/props.js';
import { rethrowBriefly } from './fail-fast.js';
import type { InputProps } from './input-types.js';
import type { Manifest } from './register.js';
import { type PlainProps, type Slot, slotsOf } from './slots.js';

// Each is valid as an image and as a name. The first two differ, so that what is unknown differs from the draft.
const IN_DRAFT = 'pulumi-input';
const UNKNOWN = 'pulumi-unknown';
const OWN_SECRET = 'pulumi-own-secret';

interface Settled {
  readonly slot: Slot;
  readonly output: pulumi.Output<unknown>;
  readonly isKnown: boolean;
  readonly isSecret: boolean;
  readonly value: unknown;
}

/** The parts of an install that wait for its inputs. */
export interface LateValues {
  /**
   * For the component's own Secret. Whether an output is secret shows only later, so any output that could belong
   * there makes one, which may stay empty.
   */
  readonly secretData?: Promise<Record<string, pulumi.Output<string>>>;

  /** The object as it is to be applied, if inputs can reach its kind. Its fields may hold outputs. */
  complete(draft: Manifest, secretName: pulumi.Output<string> | undefined): Promise<Manifest> | undefined;
}

/** The props with a stand-in for each input. */
export function draftOf(props: InputProps, schemas: SettingSchemas): PlainProps {
  return withStandIns(props, slotsOf(props, schemas));
}

/** Undefined if every value is plain. A bad value fails the update, once it is known. */
export function lateValuesOf(
  props: InputProps,
  schemas: SettingSchemas,
  synthesize: (props: PlainProps) => Manifest[],
): LateValues | undefined {
  const slots = slotsOf(props, schemas);
  if (slots.length === 0) return undefined;
  const outcome = Promise.all(slots.map(settle))
    .then((all) => ({ all, manifests: synthesize(all.reduce(fillIn, withStandIns(props, slots))) }))
    .catch(rethrowBriefly);

  return {
    secretData: slots.some(({ inSecret }) => inSecret)
      ? outcome.then(({ all }) => secretDataOf(all))
      : undefined,
    complete(draft, secretName) {
      if (draft.kind !== 'Deployment' && draft.kind !== 'ServiceAccount') return undefined;
      return outcome.then(({ all, manifests }) => {
        const final = structuredClone(manifests.find(({ kind }) => kind === draft.kind)) as InstallObject;
        const inPlace = all.filter((each) => !goesInSecret(each));
        if (final.kind === 'Deployment' && inPlace.some(({ slot, isKnown }) => slot.inSecret && !isKnown))
          leaveOpen(final);
        const sources = pulumi.all(inPlace.map(({ output }) => output));
        return withOutputs(draft, final, sources, secretName) as Manifest;
      });
    },
  };
}

function withStandIns(props: InputProps, slots: readonly Slot[]): PlainProps {
  return slots.reduce((plain, slot) => standIn(plain, slot, IN_DRAFT), props as PlainProps);
}

/** No one value suits every setting, but any setting may come from a Secret. */
function standIn(plain: PlainProps, slot: Slot, text: string): PlainProps {
  return slot.inSecret?.fill(plain, { name: OWN_SECRET, key: slot.inSecret.key }) ?? slot.fill(plain, text);
}

async function settle(slot: Slot): Promise<Settled> {
  const output: pulumi.Output<unknown> = pulumi.output(slot.input);
  let known: { value: unknown } | undefined;
  // The callback is skipped for an unknown value, and the answer comes only after it has had its turn.
  const isSecret = await pulumi.isSecret(output.apply((value) => void (known = { value })));
  if (known) slot.check(known.value, isSecret);
  return { slot, output, isSecret, isKnown: known !== undefined, value: known?.value };
}

/** An optional setting that turns out to be absent has no text. */
function goesInSecret({ slot, isSecret, isKnown, value }: Settled): boolean {
  return slot.inSecret !== undefined && isSecret && !(isKnown && value === undefined);
}

function fillIn(plain: PlainProps, settled: Settled): PlainProps {
  const { slot, isKnown, value } = settled;
  if (goesInSecret(settled)) return plain;
  return isKnown ? slot.fill(plain, value) : standIn(plain, slot, UNKNOWN);
}

function secretDataOf(all: readonly Settled[]): Record<string, pulumi.Output<string>> {
  return Object.fromEntries(
    all
      .filter(goesInSecret)
      .flatMap(({ slot: { inSecret }, output }) =>
        inSecret ? [[inSecret.key, output.apply((value) => inSecret.textOf(value))]] : [],
      ),
  );
}

/** An unknown value may yet turn out to be an argument or a variable, so a preview claims to know neither list. */
function leaveOpen({ spec }: Extract<InstallObject, { kind: 'Deployment' }>): void {
  Object.assign(spec.template.spec.containers[0], { args: UNKNOWN, env: UNKNOWN });
}

/**
 * What differs from the draft stems from the inputs, even if `customize` put it there. It becomes an output of
 * theirs, and so is unknown or secret if they are. The rest stays readable in a diff.
 */
function withOutputs(
  draft: unknown,
  final: unknown,
  sources: pulumi.Output<unknown>,
  secretName: pulumi.Output<string> | undefined,
): unknown {
  if (final === OWN_SECRET) return secretName;
  if (typeof final !== 'object' || final === null)
    return final === draft ? final : sources.apply(() => final);
  const inner = (value: unknown, key: string | number): unknown =>
    withOutputs((draft as Record<string, unknown> | undefined)?.[key], value, sources, secretName);
  return Array.isArray(final)
    ? final.map(inner)
    : Object.fromEntries(Object.entries(final).map(([key, value]) => [key, inner(value, key)]));
}
