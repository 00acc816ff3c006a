// The types of a pod template, and of what may be merged over one.
import type * as api from '@kubernetes/client-node';
import type { Written } from '../built-in.js';
import type { MERGE_KEYS } from './generated.js';

type MergeKeys = typeof MERGE_KEYS;

/** An item of a merged list needs only its key. Any other list is replaced, so its items are whole. */
type Override<T, Name = never> = T extends readonly (infer Item)[]
  ? Name extends keyof MergeKeys
    ? readonly (Override<Item> & Required<Pick<Item, MergeKeys[Name] & keyof Item>>)[]
    : T
  : T extends object
    ? string extends keyof T
      ? T
      : { readonly [Field in keyof T]?: Override<T[Field], Field> }
    : T;

/** The `template` of a Deployment, a Job or another workload. */
export type PodTemplate = Written<api.V1PodTemplateSpec>;

/** The part of a pod template that someone wants to change. */
export type PodTemplateOverride = Override<
  Written<{
    metadata: Pick<api.V1ObjectMeta, 'labels' | 'annotations'>;
    spec: Omit<api.V1PodSpec, 'ephemeralContainers'>;
  }>
>;
