import { defineOperator } from 'cdk8s-tictactoe/operator';
import { databaseAdmission } from './admission.js';
import { databases } from './database.js';
import { servers } from './server.js';

export const operator = defineOperator({
  name: 'database-operator',
  controllers: [servers, databases, databaseAdmission],
});
