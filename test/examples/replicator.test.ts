import { testExample } from './project.js';

testExample('Replication', 80, 'replicator');
