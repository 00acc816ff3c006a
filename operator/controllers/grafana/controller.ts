// Grafana: one pod with the games dashboard, behind a node port.
import { randomBytes } from 'node:crypto';
import { GrafanaKind } from '../../../apis/grafana.js';
import type { GrafanaSpec } from '../../../imports/opcito.org.js';
import {
  type Applied,
  type Readiness,
  WriteRejected,
  defineController,
  kinds,
} from '../../../toolkit/index.js';
import { imageSetting, selectorFor } from '../workload.js';
import { provisioningFiles } from './provisioning.js';
import { PASSWORD_KEY, PORT, filesName, secretName, server } from './server.js';

/** The Service that the Prometheus Operator creates beside a Prometheus. */
const DEFAULT_PROMETHEUS_URL = 'http://prometheus-operated:9090';

export const grafanas = defineController(GrafanaKind, {
  optional: true,
  settings: { grafanaImage: imageSetting('what a Grafana runs', 'grafana/grafana:12.1.1') },
  owns: [kinds.Secret, kinds.ConfigMap, kinds.Deployment, kinds.Service],
  observes: [kinds.Pod],
  async reconcile({ metadata: { name }, spec }, ctx) {
    let password: string;
    try {
      password = await ctx.generated(secretName(name), PASSWORD_KEY, () =>
        randomBytes(24).toString('base64url'),
      );
    } catch (error) {
      if (!(error instanceof WriteRejected)) throw error;
      return { ready: error.readiness, status: { message: error.readiness.message } };
    }
    // The Secret comes first, since its uid salts a hash of the password that more people can see.
    let applied = await ctx.apply(
      [{ kind: 'Secret', metadata: { name: secretName(name) }, stringData: { [PASSWORD_KEY]: password } }],
      { prune: false },
    );
    const secret = ctx.list(kinds.Secret).find(({ metadata }) => metadata.name === secretName(name));
    if (secret) {
      const files = provisioningFiles(spec.prometheusUrl ?? DEFAULT_PROMETHEUS_URL);
      const inputs = JSON.stringify([files, secret.metadata.uid, secret.data?.[PASSWORD_KEY]]);
      const selector = selectorFor('grafana', name, ctx.labels);
      const ports = [{ name: 'http', port: PORT, targetPort: PORT, nodePort: spec.nodeport }];
      applied = await ctx.apply([
        { kind: 'ConfigMap', metadata: { name: filesName(name) }, data: files },
        server(name, ctx.settings.grafanaImage, selector, inputs),
        { kind: 'Service', metadata: { name }, spec: { type: 'NodePort', selector, ports } },
      ]);
    }
    const ready = inGrafanasTerms(applied, name, spec);
    return { ready, status: { message: ready.message } };
  },
});

function inGrafanasTerms({ ready, refusal }: Applied, name: string, { nodeport }: GrafanaSpec): Readiness {
  if (refusal?.fields.some((field) => field.endsWith('.nodePort'))) {
    return {
      holds: false,
      reason: 'PortUnavailable',
      message: `${refusal.message}. Free the port, or change spec.nodeport.`,
    };
  }
  const signIn = `Sign in as admin, with the password in the Secret ${secretName(name)}.`;
  return ready.holds ? { ...ready, message: `Grafana listens on node port ${nodeport}. ${signIn}` } : ready;
}
