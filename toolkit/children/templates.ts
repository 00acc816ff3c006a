// Our labels and the install's policy go into the templates from which a child makes other objects. Some of those
// can never change. There a new child gets today's, and an existing one keeps what it was created with.
import { ChildPodsSchema } from '../define/child-policy.js';
import type { Fields } from '../kinds/json.js';
import { idOf } from '../kinds/kind.js';
import type { KubeObject } from '../kinds/resource.js';
import { type Child, type Owner, at } from './child.js';
import type { Labels } from './marks.js';
import { labelsUnder } from './policy.js';

interface Template {
  readonly metadata?: { readonly name?: string; readonly labels?: Labels };
  readonly spec?: Fields;
}

const CONTAINER_POLICY = ['resources', 'imagePullPolicy', 'securityContext'];
const POD_POLICY = [...Object.keys(ChildPodsSchema.entries), 'securityContext'];

/** The child's content as it is to be sent. */
export function contentFor(child: Child, live: KubeObject | undefined, owner: Owner): Fields {
  const { content, own } = child;
  const spec = content.spec as Fields | undefined;
  const ours = owner.marks.labelsFor(owner.object);
  const labelled = (template: Template | undefined, stored?: Template): Template => {
    const given = template?.metadata?.labels;
    const labels = stored
      ? keptLabels(given, stored, ours)
      : { ...labelsUnder(owner.policy, owner.object), ...given, ...ours };
    return { ...template, metadata: { ...template?.metadata, labels } };
  };
  switch (spec ? idOf(child.view.kind) : '') {
    case 'batch/v1/CronJob':
      return { ...content, spec: { ...spec, jobTemplate: labelled(spec?.jobTemplate as Template) } };
    case 'apps/v1/StatefulSet': {
      const stored = at<Template[]>(live, ['spec', 'volumeClaimTemplates']);
      const claims = (spec?.volumeClaimTemplates as Template[] | undefined)?.map((claim, index) =>
        labelled(claim, stored?.[index]),
      );
      return { ...content, spec: { ...spec, volumeClaimTemplates: claims } };
    }
    case 'batch/v1/Job': {
      const [given, wanted, stored] = [own, content, live].map((job) =>
        at<Template>(job, ['spec', 'template']),
      );
      if (!stored) return content;
      const template = { ...labelled(given, stored), spec: keptPod(given?.spec, wanted?.spec, stored.spec) };
      return { ...content, spec: { ...spec, template } };
    }
    case 'v1/Pod':
      return live ? { ...content, spec: keptPod(at(own, ['spec']), spec, at(live, ['spec'])) } : content;
    default:
      return content;
  }
}

/** The part of the content in which drift is looked for. What cannot change cannot drift. */
export function changeableContent({ view, content }: Child): Fields {
  const id = idOf(view.kind);
  if (id === 'batch/v1/Job')
    return { ...content, spec: { ...at<Fields>(content, ['spec']), template: undefined } };
  return content;
}

function keptLabels(given: Labels | undefined, stored: Template, ours: Labels): Labels | undefined {
  const own = Object.entries(given ?? {}).filter(([key]) => !Object.hasOwn(ours, key));
  const labels = { ...stored.metadata?.labels, ...Object.fromEntries(own) };
  return Object.keys(labels).length > 0 ? labels : undefined;
}

/** @param wanted `given` under today's policy, which leaves the very same values where it changes nothing */
function keptPod(given: Fields = {}, wanted: Fields = {}, stored: Fields = {}): Fields {
  const containers = (field: string): Fields[] | undefined =>
    at<Fields[]>(wanted, [field])?.map((container, index) => {
      const existing = at<Fields[]>(stored, [field])?.find(({ name }) => name === container.name);
      return kept(CONTAINER_POLICY, at<Fields[]>(given, [field])?.[index], container, existing);
    });
  return {
    ...kept(POD_POLICY, given, wanted, stored),
    containers: containers('containers'),
    initContainers: containers('initContainers'),
  };
}

/** Where the value is the policy's and not the controller's, the stored one stays. */
function kept(fields: readonly string[], given: Fields = {}, wanted: Fields, stored: Fields = {}): Fields {
  const policed = fields.filter((field) => given[field] === undefined || given[field] !== wanted[field]);
  return { ...wanted, ...Object.fromEntries(policed.map((field) => [field, stored[field]])) };
}
