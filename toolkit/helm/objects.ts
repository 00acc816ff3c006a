// The templates of a chart, one file for each kind.
import { App, Chart } from 'cdk8s';
import { finishObjects } from '../install/amend.js';
import { type Manifest, manifestsOf } from '../install/manifest.js';
import { OperatorCrds } from '../install/operator-crds.js';
import type { Plan } from '../install/plan.js';
import type { RolePurpose } from '../install/rbac.js';
import { addWorkings } from '../install/workings.js';
import { customized } from './customized.js';
import { and } from './logic.js';
import { type Branch, merge } from './merge.js';
import { NAMESPACE, WATCH_ARGUMENTS, replacing, withPlaceholders } from './placeholders.js';
import { templateOf } from './template.js';
import { type Variant, variantsOf } from './variants.js';

export type RoleNamer = (namespace: string, operator: string, purpose: RolePurpose) => string;

export function templatesOf(base: Plan, roleName: RoleNamer): Map<string, string> {
  const variants = variantsOf(base);
  const synthesize = (some: Variant[], add: (chart: Chart, plan: Plan) => void): [Variant, Manifest[]][] =>
    some.map((variant) => [variant, objectsOf(variant.plan, add, base)]);
  const workings = synthesize(variants, (chart, plan) =>
    addWorkings(chart, plan, (purpose) => roleName(NAMESPACE, plan.name, purpose)),
  );
  // They take long to make, and no switch or controller changes them.
  const crds = synthesize(
    variants.filter(({ off, only }) => !off && !only),
    (chart, { operator, labels, webhookCertificate }) =>
      finishObjects(
        new OperatorCrds(chart, 'crds', { operator, webhookCertificate, operatorNamespace: NAMESPACE }),
        { labels },
      ),
  );

  const templates = new Map<string, string>();
  for (const [objects, isWanted] of [
    [crds, '$values.crds'],
    [workings, true],
  ] as const) {
    for (const kind of new Set(objects.flatMap(([, all]) => all.map(({ kind }) => kind)))) {
      const ofKind = objects.map(
        ([variant, all]) => [variant, all.filter((each) => each.kind === kind)] as const,
      );
      const { branches } = merge(new Map(ofKind)) as { branches: readonly Branch[] };
      const documents = branches.map((branch) => ({ ...branch, when: and(isWanted, branch.when) }));
      templates.set(`${kind.toLowerCase()}.yaml`, templateOf(documents));
    }
  }
  return templates;
}

function objectsOf(plan: Plan, add: (chart: Chart, plan: Plan) => void, base: Plan): Manifest[] {
  const synthesize = (from: Plan): Manifest[] => {
    const chart = new Chart(new App(), 'chart');
    add(chart, from);
    return manifestsOf(chart);
  };
  const marked = replacing(synthesize(withPlaceholders(plan)), WATCH_ARGUMENTS);
  if (!base.customize) return marked;
  return synthesize(plan).map((object, index) => customized(object, marked[index] as Manifest, base));
}
