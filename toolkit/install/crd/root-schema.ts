// The schema of a whole object: the author's spec and status, and what the toolkit adds to them.
import * as v from 'valibot';
import type { AnyKindOptions } from '../../kinds/define-kind.js';
import { breaksItsRules, completeDefaults } from './defaults.js';
import { type Part, dropUnreadFormats } from './formats.js';
import { fromValibot } from './from-valibot.js';
import { type OpenApi, PROBLEM } from './open-api.js';

const CONDITION: OpenApi = {
  type: 'object',
  description: 'One aspect of the state of this object.',
  required: ['type', 'status', 'reason', 'message', 'lastTransitionTime'],
  properties: {
    type: { type: 'string', maxLength: 316, description: 'Which aspect this is.' },
    status: { type: 'string', enum: ['True', 'False', 'Unknown'], description: 'Whether it holds.' },
    reason: { type: 'string', maxLength: 1024, description: 'Why, as one word for programs.' },
    message: { type: 'string', maxLength: 32768, description: 'Why, and what to do next, for people.' },
    lastTransitionTime: { type: 'string', format: 'date-time', description: 'When `status` last changed.' },
    observedGeneration: {
      type: 'integer',
      format: 'int64',
      minimum: 0,
      description: 'The `metadata.generation` that this condition describes.',
    },
  },
};

const CONDITIONS =
  '`Ready`: the cluster matches the spec. `Stalled`, present only while true: waiting will not help.';

const STANDARD_FIELDS = ['apiVersion', 'kind', 'metadata', 'status'];

export function rootSchemaOf(options: AnyKindOptions): OpenApi {
  const content = 'fields' in options ? topLevelFields(options.fields) : underSpec(options.spec);
  const status = statusSchemaOf(options);
  completeDefaults(status);
  const rules = [...(content['x-kubernetes-validations'] ?? []), ...(options.rules ?? [])];
  const root: OpenApi = {
    type: 'object',
    description: options.description,
    ...content,
    properties: {
      apiVersion: { type: 'string', description: 'The group and version of this object.' },
      kind: { type: 'string', description: 'The kind of this object.' },
      metadata: { type: 'object' },
      ...content.properties,
      status,
    },
    'x-kubernetes-validations': rules.length > 0 ? rules : undefined,
  };
  dropUnreadFormats(root);
  return root;
}

function underSpec(source: v.GenericSchema): OpenApi {
  const spec = objectSchemaOf(source, 'spec');
  // The default is also what lets a bare `spec:` apply. Marking it nullable would turn the defaults off.
  const optional = { default: {}, ...spec };
  completeDefaults(optional);
  const needsSpec = spec.required || breaksItsRules(optional, optional.default);
  return { required: needsSpec ? ['spec'] : undefined, properties: { spec: needsSpec ? spec : optional } };
}

function topLevelFields(source: v.GenericSchema): OpenApi {
  const fields = objectSchemaOf(source, 'spec');
  completeDefaults(fields);
  const taken = STANDARD_FIELDS.find((name) => fields.properties?.[name]);
  if (taken) return { ...fields, [PROBLEM]: `Every object has the field ${taken}. Remove it from fields.` };
  const isPlain = fields.properties && !fields.additionalProperties && !fields.nullable && !fields.default;
  return isPlain ? fields : { [PROBLEM]: 'fields must be a plain v.object, with no default of its own.' };
}

function objectSchemaOf(source: v.GenericSchema, part: Part): OpenApi {
  const schema = fromValibot(source, part);
  return schema.type === 'object' ? schema : { [PROBLEM]: 'It must be an object. Use v.object.', ...schema };
}

/** A status that follows kstatus. The defaults keep an object that no operator has seen from reading as healthy. */
function statusSchemaOf({
  status = v.object({}),
  conditionsDescription = CONDITIONS,
}: AnyKindOptions): OpenApi {
  const own = objectSchemaOf(status, 'status');
  const kept: Record<string, OpenApi> = {
    observedGeneration: {
      type: 'integer',
      format: 'int64',
      default: -1,
      description:
        'The `metadata.generation` that this status describes; -1 until the operator has seen the object.',
    },
    conditions: {
      type: 'array',
      description: conditionsDescription,
      items: CONDITION,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
    },
  };
  for (const name of Object.keys(kept)) {
    if (own.properties?.[name]) kept[name] = { [PROBLEM]: 'The toolkit keeps this field. Remove it.' };
  }
  return {
    description: 'What the operator last observed.',
    ...own,
    ...(own.additionalProperties && { [PROBLEM]: 'It cannot be a map. Put the map in a field.' }),
    default: {},
    // An object has a status before its controller has set any field.
    required: undefined,
    properties: { ...own.properties, ...kept },
  };
}
