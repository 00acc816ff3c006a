// Kubernetes' own types, for a kind's spec to embed.
import type * as api from '@kubernetes/client-node';
import * as v from 'valibot';
import type { Written } from '../built-in.js';
import { type Dialect, schemaOf } from './build.js';
import type { PodTemplateOverride } from './pod-template.js';
import { titleOf } from './title.js';

type SchemaOf<Model> = v.GenericSchema<Written<Model>>;

/** The schema of each type that a spec can embed. */
export interface Schemas {
  readonly Affinity: SchemaOf<api.V1Affinity>;
  readonly EnvVar: SchemaOf<api.V1EnvVar>;
  readonly LabelSelector: SchemaOf<api.V1LabelSelector>;
  readonly PersistentVolumeClaimSpec: SchemaOf<api.V1PersistentVolumeClaimSpec>;
  /** Only what its author wants to change, for `mergePodTemplate`. */
  readonly PodTemplateSpec: v.GenericSchema<PodTemplateOverride>;
  /** A whole number, or a string such as `500m`, `0.5` or `1Gi`. */
  readonly Quantity: v.GenericSchema<string | number>;
  readonly ResourceRequirements: SchemaOf<api.V1ResourceRequirements>;
  readonly Toleration: SchemaOf<api.V1Toleration>;
}

function buildSchemas(): Schemas {
  const embedded = <Name extends keyof Schemas>(name: Name, dialect?: Dialect): Schemas[Name] =>
    v.pipe(schemaOf(name, dialect), v.title(titleOf(name))) as v.GenericSchema as Schemas[Name];
  return {
    Affinity: embedded('Affinity'),
    EnvVar: embedded('EnvVar'),
    LabelSelector: embedded('LabelSelector'),
    PersistentVolumeClaimSpec: embedded('PersistentVolumeClaimSpec'),
    PodTemplateSpec: embedded('PodTemplateSpec', { isOverride: true }),
    Quantity: embedded('Quantity'),
    ResourceRequirements: embedded('ResourceRequirements'),
    Toleration: embedded('Toleration'),
  };
}

/**
 * Kubernetes' own types as valibot schemas, for the fields of a kind. The CRD checks their fields, types and
 * choices, and their values fit into a child as they are. They fill in no defaults.
 *
 * @example v.object({ storage: schemas.Quantity, tolerations: v.optional(v.array(schemas.Toleration)) })
 */
export const schemas: Schemas = /* @__PURE__ */ buildSchemas();
