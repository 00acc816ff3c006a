// `npx cdk8s synth` runs this.
import { CustomObject, writeDist } from 'cdk8s-tictactoe';
import { Replication } from '../src/replicator.js';
import { install } from './install.js';

writeDist({
  install,
  samples(chart) {
    new CustomObject(chart, 'sample', Replication, {
      spec: {
        source: { namespace: 'default', name: 'registry-login' },
        namespaceSelector: { matchLabels: { team: 'sample' } },
      },
    });
  },
});
