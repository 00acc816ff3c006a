// The context that `defineGroupController`'s function is handed.
import type { View, Write } from '../../cache/cluster.js';
import { labelsUnder } from '../../children/policy.js';
import { isRejection } from '../../client/errors.js';
import type { ChildPolicy } from '../../define/child-policy.js';
import type { Finding } from '../../define/context.js';
import { WriteRejected, undeclared } from '../../define/errors.js';
import type { GroupContext } from '../../define/group-context.js';
import { type Kind, idOf } from '../../kinds/kind.js';
import { type KubeObject, controllerReferenceTo, nameOf } from '../../kinds/resource.js';
import { fingerprint } from '../brake.js';
import type { Pass } from '../pass.js';
import type { Reading } from '../reading.js';
import type { Purpose } from '../record.js';
import { writeStatus } from '../status.js';
import type { UserCode } from '../user-code.js';

/** One group during one pass. */
export interface GroupScope {
  readonly pass: Pass;
  readonly head: KubeObject | undefined;
  readonly members: View;
  readonly reading: Reading;
  readonly policy: ChildPolicy;
  readonly firstVersionOf: (member: KubeObject) => string;
  readonly lookUp: (name: string) => KubeObject | undefined;
  readonly reportHead: (
    seen: KubeObject,
    fields: object | undefined,
    findings: readonly Finding[],
  ) => Promise<boolean>;
}

export function groupContext(scope: GroupScope, code: UserCode): GroupContext<Kind, Kind, never, Kind, Kind> {
  const { pass, head, members, reading, policy } = scope;
  const { heads } = pass.host;

  const viewOf = (kind: Kind): View => {
    const view = [heads, members].find((each) => idOf(each.kind) === idOf(kind));
    if (!view) throw undeclared(kind, 'members');
    return view;
  };
  const asRejection = (error: unknown): never => {
    throw isRejection(error) ? new WriteRejected(pass.mask(error.message)) : error;
  };
  const send = async (write: Write, purpose: Purpose): Promise<KubeObject> =>
    code.copy((await pass.write(write, purpose).catch(asRejection)) as KubeObject);

  return {
    get settings() {
      return code.settings;
    },
    get log() {
      return code.log;
    },
    get signal() {
      return code.signal;
    },
    isPlan: code.isPlan,
    get: (kind, reference) => code.read(async () => code.copy(await reading.get(pass, kind, reference))),
    select: (kind, selector) =>
      code.read(async () => (await reading.select(pass, kind, selector)).map((object) => code.copy(object))),
    lookUp: (name) => code.copy(scope.lookUp(name)),
    confirmHead: () => code.read(() => pass.confirmHead(head)),
    firstVersionOf: (member) => scope.firstVersionOf(code.originalOf(member)),
    create: (member) =>
      code.write('create', async () => {
        const { metadata, ...content } = member;
        const { apiVersion, kind } = members.kind;
        const labels = { ...labelsUnder(policy, head), ...metadata.labels };
        const ownerReferences = head && [controllerReferenceTo(heads.kind, head)];
        const body = { ...content, apiVersion, kind, metadata: { ...metadata, labels, ownerReferences } };
        const name = { ...nameOf(pass.key), name: metadata.name };
        // One member that is made again and again is a fight. Under ever new names it can only be a chain.
        const purpose = {
          action: 'create',
          target: `create ${fingerprint(content)}`,
          content: metadata.name,
        };
        return send({ verb: 'create', view: members, name, body }, purpose);
      }),
    delete: (member) =>
      code.write('delete', async () => {
        const seen = code.originalOf(member);
        if (reading.views.length > 0)
          await pass.confirmReads(({ view, isConfirmed }) => !isConfirmed && reading.views.includes(view));
        await send({ verb: 'delete', view: members, name: seen.metadata, seen }, { action: 'delete' });
      }),
    patchMetadata: (kind, object, metadata) =>
      code.write('patchMetadata', async () => {
        const seen = code.originalOf(object);
        const write: Write = {
          verb: 'patch',
          view: viewOf(kind),
          name: seen.metadata,
          seen,
          body: { metadata },
        };
        return send(write, { action: 'update', field: 'metadata', content: metadata });
      }),
    report: (kind, object, { status: fields, conditions: findings }) =>
      code.write('report', async () => {
        const [view, seen] = [viewOf(kind), code.originalOf(object)];
        const writing =
          view === heads
            ? scope.reportHead(seen, fields, findings)
            : writeStatus(pass, view, seen, { fields, findings });
        return writing.catch(asRejection);
      }),
    event: (kind, object, occurrence) => pass.event(kind, code.originalOf(object), occurrence),
  };
}
