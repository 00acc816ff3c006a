// `check`: fails if the project's CRDs would break the objects or the clients of released ones.
import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { synthesize } from '../../local-cluster/session.js';
import { Failure } from '../../plugin/failure.js';
import { manifestsAt, nameOf } from '../../plugin/manifest-files.js';
import { counted, plain, warn } from '../../plugin/terminal.js';
import { type Crd, findingsOn } from './crds.js';

export interface CheckOptions {
  readonly against: string;
  readonly crds?: string;
  readonly allow?: readonly string[];
}

const INSTALL_FOLDER = 'dist/install';

const CrdSchema = v.looseObject({
  metadata: v.looseObject({ name: v.string() }),
  spec: v.looseObject({
    scope: v.string(),
    names: v.looseObject({ kind: v.string() }),
    versions: v.array(
      v.looseObject({ name: v.string(), schema: v.looseObject({ openAPIV3Schema: v.looseObject({}) }) }),
    ),
  }),
});

/** Prints what it finds, and resolves to whether all is well. */
export async function check({ against, crds, allow = [] }: CheckOptions): Promise<boolean> {
  // First, since it may be the very folder that is about to be written.
  const released = await crdsAt(against);
  if (!crds) synthesize();
  const current = await crdsAt(crds ?? (existsSync(INSTALL_FOLDER) ? INSTALL_FOLDER : 'dist'));
  const all = [...released.values()].flatMap((crd) => findingsOn(crd, current.get(crd.metadata.name)));
  for (const unused of allow.filter((each) => all.every(({ where }) => where !== each)))
    warn(`Nothing breaks at ${unused}, so that --allow can go.`);
  const findings = all.filter(({ where }) => !allow.includes(where));
  for (const { where, problem, wayOut } of findings)
    console.log(`${plain(`${where} ${problem}.`)}\n  ${wayOut}`);
  console.log(
    findings.length > 0
      ? `\n${counted(findings.length, 'change')} would break stored objects or clients. To accept one, add: --allow ${plain(findings[0]?.where ?? '')}`
      : `Nothing breaks in ${counted(released.size, 'released CRD')}.`,
  );
  return findings.length === 0;
}

async function crdsAt(path: string): Promise<Map<string, Crd>> {
  const crds = new Map<string, Crd>();
  for (const [file, manifest] of await manifestsAt(path)) {
    if (!/^\W*customresourcedefinition\W*$/i.test(String(manifest.kind).normalize('NFKC'))) continue;
    const { success, output, issues } = v.safeParse(CrdSchema, manifest);
    if (!success) throw new Failure(`A CRD in ${file} has no valid ${v.getDotPath(issues[0])}. Correct it.`);
    const earlier = crds.get(output.metadata.name);
    if (earlier && JSON.stringify(earlier.spec) !== JSON.stringify(output.spec))
      throw new Failure(
        `${nameOf(path)} has two different CRDs ${output.metadata.name}. Name the folder of one release.`,
      );
    crds.set(output.metadata.name, output);
  }
  // To pass would hide a wrong path.
  if (crds.size === 0)
    throw new Failure(
      `There is no CustomResourceDefinition in ${nameOf(path)}. Name the folder that has them.`,
    );
  return crds;
}
