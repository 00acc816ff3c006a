// Brings declared controllers to life.
import type { View } from '../cache/cluster.js';
import type { Controller } from '../controller/controller.js';
import { createGroupController } from '../controller/group/controller.js';
import { createObjectController } from '../controller/object/controller.js';
import { Owners } from '../controller/object/owners.js';
import type { Runtime } from '../controller/runtime.js';
import {
  type Controller as Declared,
  identityOf,
  optionsOf,
  reconciledKindsOf,
} from '../define/controller.js';
import { undeclared } from '../define/errors.js';
import { isMarked } from '../define/only.js';
import { copyOf } from '../kinds/json.js';
import { type Kind, idOf } from '../kinds/kind.js';
import type { KubeObject } from '../kinds/resource.js';
import { messageOf } from '../telemetry/loggable.js';
import { logException } from '../telemetry/logger.js';
import type { Metrics } from './metrics.js';

export function createControllers(
  declared: readonly Declared[],
  runtime: Runtime & { metrics: Metrics },
): Controller[] {
  const owners = new Owners(runtime.name, runtime.cluster);
  return declared.map((controller) => {
    const options = optionsOf(controller);
    const declaration = { ...controller, options };
    // A secondary controller runs as another operator would, and so cannot mistake what the main one has written.
    const name = identityOf(controller, runtime.name);
    const own = name === runtime.name ? runtime : { ...runtime, name, cluster: runtime.cluster.as(name) };
    addGauges(controller, own);
    return 'members' in options
      ? createGroupController(declaration, options, own)
      : createObjectController(
          declaration,
          options,
          own,
          own === runtime ? owners : new Owners(name, own.cluster),
        );
  });
}

function addGauges(
  controller: Declared,
  { cluster, metrics, log, secrets }: Runtime & { metrics: Metrics },
): void {
  function* copiesIn(view: View): Iterable<KubeObject> {
    for (const object of cluster.cacheOf(view).values())
      if (isMarked(object, view.only)) yield copyOf(object);
  }
  const all = (kind: Kind): Iterable<KubeObject> => {
    if (reconciledKindsOf(controller).every((each) => idOf(each) !== idOf(kind)))
      throw undeclared(kind, 'members');
    return copiesIn(cluster.open({ kind, role: 'reconciled' }));
  };
  for (const gauge of optionsOf(controller).gauges ?? []) {
    let logged: string | undefined;
    const onFailure = (error: unknown): void => {
      if (logged !== messageOf(error))
        logException(log, `The gauge ${gauge.name} is left out`, error, secrets.mask);
      logged = messageOf(error);
    };
    metrics.gaugeOnScrape(gauge.name, gauge.help, gauge.labelNames, () => gauge.collect(all), onFailure);
  }
}
