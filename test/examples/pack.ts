// Packs the package once, for every project to install, and gets Pulumi ready.
import { prepareToolchain } from '../pulumi/toolchain.js';
import { packedPackage } from '../support/pack.js';

export default async function pack() {
  prepareToolchain();
  // The workers inherit these.
  Object.assign(process.env, {
    PACKAGE: await packedPackage(),
    CDK8S_CHECK_UPGRADE: 'false',
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    // Pulumi's would download a plugin.
    npm_config_ignore_scripts: 'true',
  });
}
