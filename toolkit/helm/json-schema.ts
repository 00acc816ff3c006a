// Valibot schemas as JSON Schema, for values.schema.json. What that cannot state is left to the API server and the
// operator, which check it again.
import { type ConversionConfig, type JsonSchema, toJsonSchema } from '@valibot/to-json-schema';
import type * as v from 'valibot';
import { patternOf } from '../install/crd/patterns.js';
import { Quantity } from '../install/value-rules.js';
import {
  NAME_PATTERN,
  isImageName,
  isLabelKey,
  isLabelValue,
  isNamespaceName,
  isObjectName,
} from '../kinds/names.js';

export type { JsonSchema };

const LABEL = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';

const CHECKS = new Map<unknown, JsonSchema>([
  [isObjectName, { pattern: NAME_PATTERN, maxLength: 253 }],
  [isNamespaceName, { pattern: '^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$' }],
  [isImageName, { pattern: '^\\S+$' }],
  [isLabelValue, { pattern: `^(${LABEL})?$` }],
  [isLabelKey, { pattern: `^(${NAME_PATTERN.slice(1, -1)}/)?${LABEL}$` }],
]);

const QUANTITY: JsonSchema = {
  type: ['string', 'number'],
  minimum: 0,
  pattern: '^\\+?(\\d+\\.?\\d*|\\.\\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\\d+)?$',
};

/** @param typeMode `input` stops at the first transformation in a pipe */
export function jsonSchemaOf(schema: v.GenericSchema, typeMode?: ConversionConfig['typeMode']): JsonSchema {
  const converted = toJsonSchema(schema, {
    typeMode,
    errorMode: 'ignore',
    // Helm reads patterns with Go's dialect, and some formats more narrowly than valibot.
    ignoreActions: ['metadata', 'email', 'iso_date_time', 'iso_time', 'iso_timestamp'],
    overrideSchema: ({ valibotSchema }) =>
      valibotSchema === Quantity ? QUANTITY : valibotSchema.type === 'lazy' ? {} : undefined,
    overrideAction: ({ valibotAction, jsonSchema }) => {
      const { requirement } = valibotAction as { requirement?: unknown };
      const hasPattern = requirement instanceof RegExp && jsonSchema.pattern === requirement.source;
      return {
        ...jsonSchema,
        ...(hasPattern ? { pattern: patternOf(requirement).pattern } : CHECKS.get(requirement)),
      };
    },
  });
  return { ...converted, $schema: undefined, $defs: undefined };
}
