// The props of an install that may be Pulumi inputs. The others decide which objects there are.
import type * as pulumi from '@pulumi/pulumi';
import type { InstallOptions } from '../install/props.js';

/** Each field may be an input. */
export type EachInput<T> = { readonly [Name in keyof T]: pulumi.Input<T[Name]> };

type Variable = Omit<NonNullable<InstallOptions['env']>[number], 'value'> & {
  readonly value?: pulumi.Input<string>;
};

/** The settings of every install that may be outputs of other resources, or secrets. */
export interface InputOptions {
  /** An image whose entry point is the operator, such as the digest of one that the same program builds. */
  readonly image?: pulumi.Input<string>;
  /** The image that runs the `bundle`. */
  readonly runtimeImage?: pulumi.Input<string>;
  /** Environment variables for the operator. A secret value reaches it from a Secret. */
  readonly env?: readonly Variable[];
  readonly podAnnotations?: EachInput<Record<string, string>>;
  readonly serviceAccountAnnotations?: EachInput<Record<string, string>>;
}

/** What the props of both components have in common. */
export interface InputProps extends Omit<InstallOptions, keyof InputOptions>, InputOptions {
  readonly settings?: unknown;
}
