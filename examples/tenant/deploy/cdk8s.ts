// `npx cdk8s synth` runs this.
import { CustomObject, writeDist } from 'cdk8s-tictactoe';
import { Tenant } from '../src/tenant.js';
import { install } from './install.js';

writeDist({
  install,
  samples(chart) {
    new CustomObject(chart, 'sample', Tenant, {
      spec: { quota: { cpu: '0.5', pods: 10 }, admins: ['sample-team'] },
    });
  },
});
