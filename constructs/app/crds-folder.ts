import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { Crds } from '../crds.js';
import { writeManifestFolder } from '../../toolkit/delivery/folders.js';

/** One file per API group: `cdk8s import` writes one module per group, and a second file would overwrite it. */
export function writeCrdsFolder(outdir: string): Crds {
  const chart = new Chart(new App(), 'crds');
  const crds = new Crds(chart, 'crds');
  writeManifestFolder(join(outdir, 'crds'), chart, ({ metadata }) => metadata.name.replace(/^[^.]+\./, ''));
  return crds;
}
