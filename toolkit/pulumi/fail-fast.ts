import * as pulumi from '@pulumi/pulumi';

/**
 * Throws the error again without Pulumi's own frames in its stack. Pulumi passes every error to `util.inspect`,
 * and on a frame such as `node_modules/@pulumi/resource.ts`, Node 20 loops for half a minute before it gives up.
 */
export function rethrowFast(error: unknown): never {
  for (let each = error; each instanceof Error; each = each.cause) {
    each.stack = each.stack?.replace(/\n +at .*node_modules.@pulumi.*/g, '');
  }
  throw error;
}

/** Runs a step that may throw on bad input. */
export function failFast<T>(step: () => T): T {
  try {
    return step();
  } catch (error) {
    return rethrowFast(error);
  }
}

/** Throws only the message again. Once the program's own code has ended, Pulumi prints even a `RunError`'s stack. */
export function rethrowBriefly(error: unknown): never {
  throw Object.assign(new pulumi.RunError((error as Error).message), { stack: undefined });
}
