// The public surface of `cdk8s-tictactoe/operator`. Whatever is exported here has to keep working for ever.
export type { PatchOf } from './define/access.js';
export { type AdmissionContext, defineAdmissionController } from './define/admission.js';
export type { ChildOptions } from './define/child-options.js';
export type {
  Applied,
  Context,
  ContextWith,
  Finding,
  Outcome,
  Readiness,
  StatusOf,
} from './define/context.js';
export { type Controller, type Gauge, defineController, defineGroupController } from './define/controller.js';
export { TerminalError, WriteRejected } from './define/errors.js';
export type { Group, GroupContext } from './define/group-context.js';
export { withOlderVersion } from './define/older-version.js';
export { type OperatorDefinition, defineOperator } from './define/operator.js';
export { secret } from './define/settings.js';
export type { SourceContext } from './define/source.js';
export { kinds } from './kinds/built-in.js';
export type { Kind, ManifestOf, ObjectOf } from './kinds/kind.js';
export { celRule } from './kinds/cel-rule.js';
export { defineKind } from './kinds/define-kind.js';
export { mergePodTemplate } from './kinds/embedded/merge.js';
export { schemas } from './kinds/embedded/schemas.js';
export { kindOf } from './kinds/kind-of.js';
export type { KubeObject } from './kinds/resource.js';
export type { KeptStatus } from './kinds/status.js';
