// Turns defaults into the JSON Patch that adds those which an object lacks.
import { itemKeyOf } from '../kinds/differences.js';
import { type Fields, isMap } from '../kinds/json.js';

export interface Addition {
  readonly op: 'add';
  readonly path: string;
  readonly value: unknown;
}

/** In a list whose items have names, each default goes to the item of its name, or else to the end. */
export function additionsTo(given: unknown, defaults: unknown, path = ''): Addition[] {
  if (defaults === undefined || defaults === null) return [];
  if (given === undefined || given === null) return [{ op: 'add', path, value: defaults }];
  if (isMap(given) && isMap(defaults)) {
    return Object.entries(defaults).flatMap(([field, value]) => {
      const token = field.replaceAll('~', '~0').replaceAll('/', '~1');
      return additionsTo(Object.hasOwn(given, field) ? given[field] : undefined, value, `${path}/${token}`);
    });
  }
  const key = Array.isArray(given) && Array.isArray(defaults) && itemKeyOf(given, defaults);
  if (!key) return [];
  return (defaults as Fields[]).flatMap((item) => {
    const index = (given as Fields[]).findIndex((each) => each[key] === item[key]);
    return additionsTo((given as Fields[])[index], item, `${path}/${index < 0 ? '-' : index}`);
  });
}
