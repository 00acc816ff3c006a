// `npx cdk8s synth` runs this.
import { CustomObject, writeDist } from 'cdk8s-tictactoe';
import { Website } from '../src/website.js';
import { install } from './install.js';

writeDist({
  install,
  samples(chart) {
    new CustomObject(chart, 'sample', Website, {
      spec: { html: '<h1>Hello</h1>' },
    });
  },
});
