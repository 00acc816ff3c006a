// Reads the objects in the files and folders of `-f`.
import { readFileSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../toolkit/client/errors.js';
import { parseDocuments } from '../../toolkit/client/yaml.js';
import { Failure } from './failure.js';
import { warn } from './terminal.js';

/** The fields of a kustomization that make the applied objects differ from the files. */
const TRANSFORMS = /^(namespace|namePrefix|nameSuffix|patches.*|replacements|components|transformers)$/;

export interface Manifest {
  readonly apiVersion?: unknown;
  readonly kind?: unknown;
  readonly metadata?: { readonly name?: unknown };
  readonly items?: unknown;
}

export const nameOf = (path: string): string => (path === '-' ? 'standard input' : path);

/** @param path a file, a folder, or `-` for standard input */
export async function manifestsAt(path: string): Promise<[file: string, Manifest][]> {
  const files = await reading(path, () =>
    path !== '-' && statSync(path).isDirectory() ? filesIn(path) : [path],
  );
  const found: [string, Manifest][] = [];
  for (const file of files) {
    const documents = await reading(file, async () =>
      // Files that were joined without "---" would otherwise be verified as their last object alone.
      parseDocuments(file === '-' ? await buffer(process.stdin) : readFileSync(file), 'kind'),
    );
    for (const manifest of objectsIn(documents)) {
      if (isTransforming(file, manifest)) {
        warn(
          `${file} changes the objects, and is not applied here. Pipe "kubectl kustomize" into this command with "-f -".`,
        );
      }
      found.push([nameOf(file), manifest]);
    }
  }
  return found;
}

async function reading<T>(path: string, read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw new Failure(
      `Cannot read ${nameOf(path)}: ${messageOf(error)}. Correct it, or choose another with -f.`,
    );
  }
}

function isTransforming(file: string, manifest: Manifest): boolean {
  return (
    /^kustomization\.ya?ml$/.test(basename(file)) && Object.keys(manifest).some((key) => TRANSFORMS.test(key))
  );
}

/** Subfolders count, as they do for Flux, and so do links to them. Hidden ones, such as .git, do not. */
function filesIn(folder: string, visited = new Set<string>()): string[] {
  if (visited.has(realpathSync(folder))) return [];
  visited.add(realpathSync(folder));
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .flatMap((name) => {
      const path = join(folder, name);
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return filesIn(path, visited);
      return /\.(ya?ml|json)$/.test(path) ? [path] : [];
    });
}

/** A List gives its items, and whatever is not an object gives nothing. */
function objectsIn(documents: readonly unknown[]): Manifest[] {
  return documents.flatMap((document) => {
    if (typeof document !== 'object' || !document) return [];
    const { items } = document as Manifest;
    return Array.isArray(items) ? objectsIn(items) : [document];
  });
}
