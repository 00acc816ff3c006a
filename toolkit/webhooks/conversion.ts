// Answers a ConversionReview. It reads nothing, so it works before any cache has filled.
import * as v from 'valibot';
import { type Kind, groupOf } from '../kinds/kind.js';
import { keyOf } from '../kinds/resource.js';
import type { ExtensionHost } from '../process/extension.js';
import { messageOf } from '../telemetry/loggable.js';
import { logException } from '../telemetry/logger.js';
import { type Versioned, convert } from '../versions/convert.js';
import type { Route } from './server.js';

const RequestSchema = v.object({
  desiredAPIVersion: v.string(),
  objects: v.array(v.looseObject({ apiVersion: v.string(), kind: v.string(), metadata: v.looseObject({}) })),
});

export function conversionRoute(kinds: readonly Kind[], { log, secrets }: ExtensionHost): Route {
  let logged: string | undefined;
  return {
    // A list comes as one review.
    maxBytes: 32 * 2 ** 20,
    answer(request) {
      const { desiredAPIVersion, objects } = v.parse(RequestSchema, request);
      const convertedObjects: Versioned[] = [];
      for (const object of objects) {
        try {
          const kind = kinds.find((each) => each.kind === object.kind && groupOf(each) === groupOf(object));
          if (!kind) throw new Error('This release of the operator has no versions of that kind.');
          convertedObjects.push(convert(kind, object as unknown as Versioned, desiredAPIVersion));
        } catch (error) {
          const what = `Cannot convert the ${object.kind} ${keyOf(object.metadata as never)} to ${desiredAPIVersion}`;
          if (logged !== what) logException(log, (logged = what), error, secrets.mask);
          return { result: { status: 'Failure', message: secrets.mask(`${what}: ${messageOf(error)}`) } };
        }
      }
      return { result: { status: 'Success' }, convertedObjects };
    },
  };
}
