// `npx cdk8s synth` runs this.
import { CustomObject, writeDist } from 'cdk8s-tictactoe';
import { Widget } from '../src/kind.js';
import { environments } from './environments.js';
import { install } from './install.js';

writeDist({
  install,
  environments,
  // Where Flux and Argo CD find dist/. Change it to this project's repository.
  repository: { url: 'https://git.example.org/platform/widget-operator.git' },
  samples(chart) {
    new CustomObject(chart, 'sample', Widget, { spec: { message: 'Hello' } });
  },
});
