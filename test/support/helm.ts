import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { writeFolder } from '../../toolkit/delivery/folders.js';
import { chartFiles } from '../../toolkit/helm/chart.js';
import { run, scratchFolder } from './run.js';
import { tool } from './tools.js';

export const helmFolder = () => dirname(tool('helm', 'kubernetes-helm=4.2', []));

/** Runs Helm 4 with none of the user's settings. Without a kubeconfig, it reaches no cluster. */
export function helm(args: string[], kubeconfig = '/dev/null', input = '') {
  const env = { HOME: scratchFolder(), KUBECONFIG: kubeconfig };
  return run(join(helmFolder(), 'helm'), args, { env, input });
}

export function writeChart(props) {
  const folder = join(scratchFolder(), 'chart');
  writeFolder(folder, chartFiles(props));
  return folder;
}

/** The objects of `helm template`. Throws what Helm prints if it fails. */
export async function render(chart: string, values: object | string = {}, namespace = 'home') {
  const text = typeof values === 'string' ? values : JSON.stringify(values);
  const { code, stdout, stderr } = await helm(
    ['template', 'release', chart, '-n', namespace, '-f', '-'],
    undefined,
    text,
  );
  if (code !== 0 || stderr) throw new Error(stderr);
  // As Helm and kubectl read it.
  return parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
}

export function fileWith(content: string | Buffer) {
  const file = join(scratchFolder(), 'operator.mjs');
  writeFileSync(file, content);
  return file;
}
