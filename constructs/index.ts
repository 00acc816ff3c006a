// The public surface of `cdk8s-tictactoe`. Whatever is exported here has to keep working in every later release.
export { Crds, type CrdsProps } from './crds.js';
export { Game, type GameMove, type GameProps } from './game.js';
export { Operator, type OperatorProps } from './operator.js';
export { RevisionGame, type RevisionGameProps } from './revision-game.js';

export { type DistOptions, writeDist } from '../toolkit/delivery/write-dist.js';
export { CustomObject, type CustomObjectProps } from '../toolkit/install/custom-object.js';
export { OperatorCrds, type OperatorCrdsProps } from '../toolkit/install/operator-crds.js';
export { OperatorInstall, type OperatorInstallProps } from '../toolkit/install/operator-install.js';
export type { Environment } from '../toolkit/install/project.js';
export type { InstallObject, InstallOptions } from '../toolkit/install/props.js';

export { Move, TicTacToe } from '../imports/earayu.github.io.earayu.github.io.js';
export { MyProxy } from '../imports/gateway.example.com.js';
export { Grafana } from '../imports/opcito.org.js';
