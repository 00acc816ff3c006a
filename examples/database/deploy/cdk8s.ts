// `npx cdk8s synth` runs this.
import { ApiObject } from 'cdk8s';
import { CustomObject, writeDist } from 'cdk8s-tictactoe';
import { Database, DatabaseServer } from '../src/kinds.js';
import { install } from './install.js';

writeDist({
  install,
  samples(chart) {
    // `npm start` sets these for its throwaway PostgreSQL.
    const { SAMPLE_PORT, SAMPLE_USERNAME, SAMPLE_PASSWORD } = process.env;
    if (SAMPLE_PORT) {
      const adminSecret = { namespace: 'default', name: 'postgres-admin' };
      const stringData = { username: SAMPLE_USERNAME, password: SAMPLE_PASSWORD };
      new ApiObject(chart, 'admin', {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: adminSecret,
        stringData,
      });
      new CustomObject(chart, 'main', DatabaseServer, {
        spec: { host: '127.0.0.1', port: Number(SAMPLE_PORT), adminSecret },
      });
    }
    // This is refused unless the DatabaseServer exists.
    new CustomObject(chart, 'sample', Database, { spec: { server: 'main' } });
  },
});
