// `npx cdk8s synth` runs this.
import * as cdk8s from 'cdk8s';
import { CustomObject, OperatorInstall } from 'cdk8s-tictactoe';
import { Database, DatabaseServer } from '../src/kinds.js';
import { install } from './install.js';

const installApp = new cdk8s.App({ outdir: 'dist/install' });
new OperatorInstall(new cdk8s.Chart(installApp, 'operator'), 'operator', install);
installApp.synth();

const samplesApp = new cdk8s.App({ outdir: 'dist/samples' });
const samples = new cdk8s.Chart(samplesApp, 'samples');
// `npm start` sets these for its throwaway PostgreSQL.
const { SAMPLE_PORT, SAMPLE_USERNAME, SAMPLE_PASSWORD } = process.env;
if (SAMPLE_PORT) {
  const adminSecret = { namespace: 'default', name: 'postgres-admin' };
  const stringData = { username: SAMPLE_USERNAME, password: SAMPLE_PASSWORD };
  new cdk8s.ApiObject(samples, 'admin', {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: adminSecret,
    stringData,
  });
  new CustomObject(samples, 'main', DatabaseServer, {
    spec: { host: '127.0.0.1', port: Number(SAMPLE_PORT), adminSecret },
  });
}
// This is refused unless the DatabaseServer exists.
new CustomObject(samples, 'sample', Database, { spec: { server: 'main' } });
samplesApp.synth();
