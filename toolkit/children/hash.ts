// A child's hash annotation says which manifest it was last applied from.
import { hash } from 'node:crypto';
import { invalidChild } from '../define/errors.js';
import { isObject } from '../kinds/json.js';
import { messageOf } from '../telemetry/loggable.js';
import { type Child, isSecret } from './child.js';

/** It is the same for any order of keys. Of a Secret's data it covers only the keys, so it gives no value away. */
export function hashOf({ view, name, content, labels, annotations }: Child): string {
  const covered = isSecret(view) ? { ...content, data: Object.keys(content.data ?? {}).sort() } : content;
  try {
    return digest([covered, labels, annotations]);
  } catch (error) {
    throw invalidChild(
      `The ${view.kind.kind} ${name.name} is not JSON (${messageOf(error)}). Use plain values.`,
    );
  }
}

/**
 * Whether this is the hash that format 2 and earlier gave the manifest. Such a child is left as it is, since even
 * a write that changes nothing passes through webhooks, which may restart its pods. A Secret's has to go.
 */
export function isFormerHash(
  stored: string | undefined,
  { view, content, labels, annotations }: Child,
): boolean {
  return !isSecret(view) && stored === hash('sha256', JSON.stringify([content, labels, annotations]));
}

/** Of JSON, whatever the order of its keys. */
export const digest = (value: unknown): string => hash('sha256', canonical(value) ?? '');

function canonical(value: unknown): string | undefined {
  if (!isObject(value) || 'toJSON' in value) return JSON.stringify(value);
  let text = '';
  if (Array.isArray(value)) {
    for (const item of value) text += `${canonical(item)},`;
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort())
    if (value[key] !== undefined) text += `${key.length}:${key}${canonical(value[key])},`;
  return `{${text}}`;
}
