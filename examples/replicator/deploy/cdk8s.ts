// `npx cdk8s synth` runs this.
import * as cdk8s from 'cdk8s';
import { CustomObject, OperatorInstall } from 'cdk8s-tictactoe';
import { Replication } from '../src/replicator.js';
import { install } from './install.js';

const installApp = new cdk8s.App({ outdir: 'dist/install' });
new OperatorInstall(new cdk8s.Chart(installApp, 'operator'), 'operator', install);
installApp.synth();

const samplesApp = new cdk8s.App({ outdir: 'dist/samples' });
new CustomObject(new cdk8s.Chart(samplesApp, 'samples'), 'sample', Replication, {
  spec: {
    source: { namespace: 'default', name: 'registry-login' },
    namespaceSelector: { matchLabels: { team: 'sample' } },
  },
});
samplesApp.synth();
