// Options travel with their manifest or construct, under a symbol that no field of any kind can clash with.
import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { ChildOptions } from '../define/child-options.js';
import { invalidChild } from '../define/errors.js';

const OPTIONS = Symbol('options');
const NAMES = ['after', 'rollOnChange', 'replace', 'retain', 'adopt'];
const NONE: ChildOptions = {};

export const optionsOf = (child: object | undefined): ChildOptions =>
  (child as { [OPTIONS]?: ChildOptions } | undefined)?.[OPTIONS] ?? NONE;

/** A manifest is copied, since a controller may share it between its objects. A construct lasts for one pass. */
export function withOptions<C extends object>(child: C, options: ChildOptions = NONE): C {
  const unknown = Object.keys(options).find((name) => !NAMES.includes(name));
  if (unknown) throw invalidChild(`A child has no option ${unknown}. Choose from ${NAMES.join(', ')}.`);
  if (options.after && !Array.isArray(options.after))
    throw invalidChild('The option "after" takes a list of children.');
  if (!Construct.isConstruct(child)) return { ...child, [OPTIONS]: { ...optionsOf(child), ...options } };
  const target = ApiObject.of(child);
  Object.assign(target, { [OPTIONS]: { ...optionsOf(target), ...options } });
  return child;
}
