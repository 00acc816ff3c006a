// What a stack of the game deploys: an environment with the stack's config laid over it.
import * as pulumi from '@pulumi/pulumi';
import * as v from 'valibot';
import { ENVIRONMENTS, type Environment } from '../constructs/app/environments.js';
import { COMPANIONS } from '../constructs/companions.js';
import type { ClusterConfig } from '../toolkit/stack/cluster.js';
import {
  COMMON_KEYS,
  Flag,
  Image,
  Json,
  LIST_ADVICE,
  environmentKey,
  wholeNumber,
} from '../toolkit/stack/config-keys.js';
import {
  checkRuntimeImage,
  clusterConfigOf,
  environmentOfStack,
  isPreviewOf,
  namespacesOf,
  requireKeys,
} from '../toolkit/stack/environment.js';
import { readConfig } from '../toolkit/stack/read-config.js';
import { withSecretInputs } from '../toolkit/stack/secret-config.js';
import { previewNodePort } from './node-port.js';

/** Names the component, and starts the namespace of a preview stack. */
export const NAME = 'tictactoe';

const ENVIRONMENT_NAMES = Object.keys(ENVIRONMENTS) as (keyof typeof ENVIRONMENTS)[];
const MAP_ADVICE = 'Use a map, such as {"grafana": "registry/name:tag"}.';
const Companion = v.picklist(COMPANIONS, `Choose from ${COMPANIONS.join(', ')}.`);

const KEYS = {
  environment: environmentKey(ENVIRONMENT_NAMES),
  ...COMMON_KEYS,
  companions: v.pipe(Json(LIST_ADVICE), v.array(Companion, LIST_ADVICE)),
  companionImages: v.pipe(Json(MAP_ADVICE), v.record(Companion, Image, MAP_ADVICE)),
  sampleGames: Flag,
  sampleNodePort: wholeNumber(1, 65535),
  ownCrds: Flag,
};

interface StackConfig {
  /** Its operator holds an output wherever the config is secret. */
  readonly environment: Environment;
  readonly isPreview: boolean;
  /** Replaces the node port of the sample Grafana. */
  readonly sampleNodePort?: number;
  readonly cluster: ClusterConfig;
}

export function readStackConfig(): StackConfig {
  const { environment, context, sampleGames, sampleNodePort, ownCrds, ...overrides } = readConfig(KEYS);
  const name = environment ?? environmentOfStack(ENVIRONMENT_NAMES);
  const isPreview = isPreviewOf(name);
  const cluster = clusterConfigOf(context);
  const base = ENVIRONMENTS[name];
  const operator = {
    ...base.operator,
    ...withSecretInputs(overrides),
    ...namespacesOf(base.operator, overrides, isPreview ? NAME : undefined),
  };

  requireKeys(name, { context: cluster.context, image: overrides.image });
  checkRuntimeImage(operator.image, operator.runtimeImage);
  return {
    environment: {
      ...base,
      operator,
      samples: sampleGames ?? base.samples,
      ownCrds: ownCrds ?? base.ownCrds,
    },
    isPreview,
    sampleNodePort: sampleNodePort ?? (isPreview ? previewNodePort(pulumi.getStack()) : undefined),
    cluster,
  };
}
