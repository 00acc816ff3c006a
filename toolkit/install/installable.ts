// An operator's declaration as an install's props see it. These types repeat a few fields of toolkit/define so as
// not to import valibot's, which fail to compile in the project that `cdk8s init` writes.
import type { Kind } from '../kinds/kind.js';

/** What `defineController` or `defineGroupController` returned. */
export interface AnyController {
  readonly name: string;
  readonly kind: Kind;
  readonly settings?: object;
}

/** What `defineOperator` returned. */
export interface Installable<C extends AnyController = AnyController> {
  readonly name: string;
  readonly version: string;
  readonly controllers: readonly C[];
  run(): Promise<never>;
}

type InputOf<Schema> = Schema extends { readonly '~types'?: { readonly input: infer Input } } ? Input : never;

type Inputs<S> = { readonly [Name in keyof S]?: InputOf<S[Name]> } & {
  readonly [Name in keyof S as undefined extends InputOf<S[Name]> ? never : Name]: InputOf<S[Name]>;
};

type Secret = { readonly secret: true } | { readonly wrapped: Secret };

type Public<S> = { [Name in keyof S as S[Name] extends Secret ? never : Name]: S[Name] };

type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;

/** The settings of all of an operator's controllers that an install states in the open. */
export type SettingsOf<C extends AnyController> = Intersection<
  C extends unknown ? Inputs<Public<NonNullable<C['settings']>>> : never
>;

/** Those and the secret ones, for a test or a Pulumi program, which put the latter into a Secret. */
export type AllSettingsOf<C extends AnyController> = Intersection<
  C extends unknown ? Inputs<NonNullable<C['settings']>> : never
>;
