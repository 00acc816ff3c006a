import { afterEach } from 'vitest';
import { othersOperator } from '../fixtures/other-objects.js';
import { workloadsOperator } from '../fixtures/workloads.js';
import { scriptedBundle, useScriptedCluster } from '../support/scripted-cluster.js';

export function useWorkloadsCluster(options = {}, fixture = 'workloads') {
  const scripted = useScriptedCluster(
    { operator: workloadsOperator, workloadControllers: true, ...options },
    () => scriptedBundle(fixture),
  );
  afterEach(({ task }) => {
    if (task.concurrent) return;
    scripted.rig.proxy.fault = () => undefined;
    scripted.rig.proxy.thawWatches();
  });
  return scripted;
}

/** A script that applies its input, each child with its `options`. There `after` holds places in the list. */
export const applyWithOptions = ({ ctx, input }) =>
  ctx.apply(
    input.map(({ options = {}, ...manifest }) =>
      ctx.child(manifest, {
        ...options,
        ...(options.after && { after: options.after.map((at) => input[at]) }),
      }),
    ),
  );

export const withOptions = (manifest: object, options: object) => ({ ...manifest, options });

export const deletesIn = (here) => here.writes().filter((write) => write.startsWith('DELETE'));

export const uidOf = async (here, kind, name: string) => (await here.get(kind, name))?.metadata.uid;

export function useOthersCluster(options = {}) {
  return useWorkloadsCluster(
    { operator: othersOperator, workloadControllers: false, ...options },
    'other-objects',
  );
}
