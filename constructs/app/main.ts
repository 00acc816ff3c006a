// The cdk8s app. `cdk8s synth` runs it to write dist/.
import { join } from 'node:path';
import { App, Chart, Yaml } from 'cdk8s';
import { Crds } from '../crds.js';
import { writeFolder, writeManifestFolder } from '../../toolkit/delivery/folders.js';
import { writeArgoCdHealthChecks, writePipeline } from '../../toolkit/delivery/gitops.js';
import { manifestsOf } from '../../toolkit/install/manifest.js';
import { gameChartFiles } from './chart.js';
import { writeCrdsFolder } from './crds-folder.js';
import { ENVIRONMENTS, gamesChart, operatorChart } from './environments.js';
import { pipelineOf } from './gitops.js';

const outdir = process.env.CDK8S_OUTDIR ?? 'dist';

const crds = writeCrdsFolder(outdir);
for (const [name, environment] of Object.entries(ENVIRONMENTS)) {
  const operator = operatorChart(environment);
  writeManifestFolder(join(outdir, name, 'operator'), operator);
  writeManifestFolder(join(outdir, name, 'games'), gamesChart(environment));
  writePipeline(outdir, pipelineOf(name, environment));
  const charts = environment.ownCrds === false ? [operator] : [Chart.of(crds), operator];
  Yaml.save(join(outdir, name, 'install.yaml'), charts.flatMap(manifestsOf));
}

writeArgoCdHealthChecks(outdir, crds);
writeFolder(join(outdir, 'chart'), gameChartFiles());

// A file of its own, since widening `admin` is for the cluster's owner to decide.
const withRole = new Crds(new Chart(new App(), 'installer'), 'crds', { installerRole: true });
Yaml.save(
  join(outdir, 'installer-role.yaml'),
  manifestsOf(Chart.of(withRole)).filter(({ kind }) => kind === 'ClusterRole'),
);
