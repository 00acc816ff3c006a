// Each folder is replaced as a whole, so that what has left the source leaves no file behind.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Chart, Yaml } from 'cdk8s';
import { type Manifest, manifestsOf } from '../install/manifest.js';

/** A file's name has 255 bytes, and an object's alone can have 253. */
const MAX_STEM_LENGTH = 240;

/** @param files the content of each, by its path in the folder */
export function writeFolder(folder: string, files: ReadonlyMap<string, string>): void {
  rmSync(folder, { recursive: true, force: true });
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/**
 * Writes objects the way GitOps tools and reviewers like them: small files, listed in a kustomization.
 *
 * @param stemOf names an object's file. Objects with the same stem share one.
 */
export function writeManifestFolder(folder: string, chart: Chart, stemOf = kindAndName): void {
  const byFile = new Map<string, Manifest[]>();
  for (const manifest of manifestsOf(chart)) {
    const file = `${stemOf(manifest).slice(0, MAX_STEM_LENGTH)}.yaml`;
    byFile.set(file, [...(byFile.get(file) ?? []), manifest]);
  }
  const kustomization = {
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    resources: [...byFile.keys()],
  };
  const files = [...byFile].map(([file, manifests]) => [file, Yaml.stringify(...manifests)] as const);
  writeFolder(folder, new Map([...files, ['kustomization.yaml', Yaml.stringify(kustomization)]]));
}

/** A role's name may hold a colon, which Windows allows in no file's. */
function kindAndName({ kind, metadata }: Manifest): string {
  return `${kind.toLowerCase()}.${metadata.name}`.replace(/[^\w.-]/g, '_');
}
