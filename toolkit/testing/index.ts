// The public surface of `cdk8s-tictactoe/testing`. Whatever is exported here has to keep working for ever.
export { checkConversions } from './conversions.js';
export type { Exploration, Scenario } from './explorer/scenario.js';
export { type PassOptions, type PassResult, runPass } from './run-pass.js';
export { type TestCluster, type TestClusterOptions, startCluster } from './test-cluster.js';
export type { TestNamespace } from './test-namespace.js';
