// Limits a controller to the objects that people have marked for it.
import type { KubeObject } from '../kinds/resource.js';

/** A label or an annotation that an object must have. */
export type Only<Annotation extends string = string> = (
  | { readonly label: string; readonly annotation?: undefined }
  | { readonly annotation: Annotation; readonly label?: undefined }
) & {
  /** @default - any value */
  readonly value?: string;
};

export function isMarked({ metadata }: KubeObject, only: Only | undefined): boolean {
  if (!only) return true;
  const found =
    only.label === undefined ? metadata.annotations?.[only.annotation] : metadata.labels?.[only.label];
  return typeof found === 'string' && found === (only.value ?? found);
}

/** An object that has lost its mark still needs a pass while it has one of this operator's finalizers. */
export function isServed(object: KubeObject, only: Only | undefined, operator: string): boolean {
  return (
    isMarked(object, only) || !!object.metadata.finalizers?.some((each) => each.startsWith(`${operator}/`))
  );
}
