// `init`: a new operator's project, made from the files in template/ by changing three names.
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as v from 'valibot';
import { messageOf } from '../../toolkit/client/errors.js';
import { definitionOf } from '../../toolkit/install/crd/definition.js';
import { defineKind } from '../../toolkit/kinds/define-kind.js';
import { Failure } from '../plugin/failure.js';
import { provideOwnPackage } from './own-package.js';

export interface Names {
  readonly group: string;
  readonly kind: string;
}

/** The kind becomes a variable in files that use these. */
const TAKEN = ['CustomObject'];

/** With `-operator`, the most that `defineOperator` allows. */
const MAX_STEM_LENGTH = 41;

/** Writes the project, or nothing at all. Returns the name that kubectl knows the kind by. */
export function initProject(packageRoot: string, path: string, names: Names): string {
  // Otherwise `missing/..` would pass for a new folder.
  const folder = resolve(path);
  const plural = checkedPlural(names);
  if (existsSync(folder) && (!statSync(folder).isDirectory() || readdirSync(folder).length > 0)) {
    throw new Failure(`${folder} is not an empty folder, and init overwrites nothing. Name a new one.`);
  }
  let created: string | undefined;
  try {
    created = mkdirSync(folder, { recursive: true });
    writeProject(packageRoot, folder, names);
  } catch (error) {
    const written = created
      ? [created]
      : existsSync(folder)
        ? readdirSync(folder).map((entry) => join(folder, entry))
        : [];
    for (const each of written) rmSync(each, { recursive: true, force: true });
    throw new Failure(`Cannot write the project: ${messageOf(error)}.`);
  }
  return `${plural}.${names.group}`;
}

function checkedPlural({ group, kind }: Names): string {
  if (!/^[A-Z][A-Za-z0-9]*$/.test(kind)) {
    throw new Failure(
      `${JSON.stringify(kind)} cannot be a kind. Use letters and digits, starting with a capital, as in BackupPolicy.`,
    );
  }
  if (TAKEN.includes(kind))
    throw new Failure(`The project imports a class named ${kind}. Choose another kind.`);
  const declared = defineKind({ group, version: 'v1', kind, spec: v.object({}) });
  try {
    definitionOf(declared);
  } catch (error) {
    throw new Failure(messageOf(error));
  }
  return declared.plural;
}

function writeProject(packageRoot: string, folder: string, { group, kind }: Names): void {
  const words = kind.replace(/(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '-').toLowerCase();
  // The name becomes a namespace, and those that start with `kube-` are the cluster's own.
  const stem = words.replace(/^kube(-|$)/, (_, dash) => (dash ? 'kube' : 'my-kube'));
  const replacements: Readonly<Record<string, string>> = {
    Widget: kind,
    'example.com': group,
    'widget-operator': `${stem.slice(0, MAX_STEM_LENGTH).replace(/-$/, '')}-operator`,
    '"file:../../.."': JSON.stringify(provideOwnPackage(packageRoot, folder)),
  };
  const placeholder = new RegExp(Object.keys(replacements).join('|').replaceAll('.', '\\.'), 'g');
  const template = join(packageRoot, 'cli/project/template');
  for (const path of readdirSync(template, { recursive: true, encoding: 'utf8' })) {
    if (!statSync(join(template, path)).isFile()) continue;
    // npm leaves a file with the real name out of a package.
    const target = join(folder, path === 'gitignore' ? '.gitignore' : path);
    mkdirSync(dirname(target), { recursive: true });
    const content = readFileSync(join(template, path), 'utf8');
    writeFileSync(
      target,
      content.replace(placeholder, (found) => replacements[found] ?? found),
    );
  }
}
