// The public surface of `cdk8s-tictactoe/pulumi`.
export {
  OperatorInstallation,
  type OperatorInstallationArgs,
  type OperatorInstallationInputs,
} from '../toolkit/pulumi/operator-installation.js';
export { deployStack, type StackOutputs } from '../toolkit/stack/deploy-stack.js';
export { Installation, type InstallationArgs, type InstallationInputs } from './installation.js';
