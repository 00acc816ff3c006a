import { ApiObject, type ApiObjectMetadata } from 'cdk8s';
import type { Construct } from 'constructs';
import { declarationOf } from '../kinds/define-kind.js';
import type { Fields } from '../kinds/json.js';
import type { Kind } from '../kinds/kind.js';
import { checkObjectName, checkShape } from './checks.js';
import { dropNamespace } from './cluster-scoped.js';

/** The fields of the object, such as `spec`. Without `metadata.name`, it is named after the construct's id. */
export type CustomObjectProps<K extends Kind> = NonNullable<K['content']> & {
  readonly metadata?: ApiObjectMetadata;
};

/**
 * An object of a kind from `defineKind`, typed by its schema. A spec that the schema refuses fails at synthesis.
 * Defaults and CEL rules are left to the API server, and cdk8s leaves out a field that is null.
 *
 * @example new CustomObject(chart, 'blog', Website, { spec: { html: 'Hello' } });
 */
export class CustomObject<K extends Kind> extends ApiObject {
  constructor(scope: Construct, id: string, kind: K, props: CustomObjectProps<K>) {
    const metadata = { ...props.metadata, name: props.metadata?.name ?? id };
    super(scope, id, { ...props, apiVersion: kind.apiVersion, kind: kind.kind, metadata });
    const declaration = declarationOf(kind);
    if (declaration) {
      checkObjectName(this, metadata.name);
      const fields: Fields = Object.fromEntries(
        Object.entries(props).filter(([name]) => name !== 'metadata'),
      );
      if ('fields' in declaration) checkShape(this, declaration.fields, fields);
      else checkShape(this, declaration.spec, fields.spec ?? {}, 'spec');
    }
    if (kind.scope === 'Cluster') dropNamespace(this);
  }
}
