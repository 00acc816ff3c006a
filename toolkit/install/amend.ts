// The last word on the objects of an install: the labels, and then the user's hook.
import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import { NEVER_PRUNE } from './never-prune.js';
import type { InstallObject, ObjectOptions } from './props.js';

/**
 * Changes the JSON that an object renders. A JsonPatch will not do: it runs before a typed class converts its
 * props, and that conversion drops plain quantities and every field that is newer than the class.
 */
export function amend<T extends InstallObject>(construct: Construct, change: (json: T) => void): void {
  const object = ApiObject.of(construct);
  const render = object.toJson.bind(object) as () => T;
  object.toJson = (): T => {
    const json = copyOf(render());
    change(json);
    return json;
  };
}

export function finishObjects(scope: Construct, { labels = {}, customize }: ObjectOptions): void {
  const objects = scope.node.children.filter((child) =>
    ApiObject.isApiObject(child.node.defaultChild ?? child),
  );
  for (const object of objects) {
    amend(object, (json) => {
      const template = json.kind === 'Deployment' ? json.spec.template.metadata : undefined;
      for (const metadata of Object.keys(labels).length > 0 ? [json.metadata, template] : []) {
        if (metadata) metadata.labels = { ...labels, ...metadata.labels };
      }
      if (customize) applyCustomize(json, customize);
    });
  }
}

/** A hook that assigns new annotations does not mean to give up the marks that keep data. One that deletes a mark does. */
export function applyCustomize(json: InstallObject, customize: (object: InstallObject) => void): void {
  const { annotations = {} } = json.metadata;
  customize(json);
  const marks = Object.entries(annotations).filter(([key]) => Object.hasOwn(NEVER_PRUNE, key));
  if (marks.length > 0)
    json.metadata.annotations = { ...Object.fromEntries(marks), ...json.metadata.annotations };
}

/** Shares nothing with the props, nor one part with another, so that a hook changes only what it names. */
function copyOf<T>(json: T): T {
  return JSON.parse(JSON.stringify(json)) as T;
}
