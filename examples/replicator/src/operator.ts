import { defineOperator } from 'cdk8s-tictactoe/operator';
import { controller } from './replicator.js';

export const operator = defineOperator({ name: 'replicator-operator', controllers: [controller] });
