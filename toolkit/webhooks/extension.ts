// Puts an operator's webhooks together: its routes, its server and its certificate.
import { X509Certificate } from 'node:crypto';
import { webhooksOf } from '../define/admission.js';
import { isAdmission } from '../define/controller.js';
import { CONVERSION_PATH, convertedKindsOf, webhookNames } from '../define/extensions.js';
import { resourceOf } from '../kinds/kind.js';
import { CRDS, webhookConfigurations } from '../kinds/resource.js';
import type { Extension, ExtensionHost } from '../process/extension.js';
import { admissionRoute } from './admission.js';
import { OwnCertificates } from './certificates.js';
import { conversionRoute } from './conversion.js';
import { MountedCertificate } from './mounted.js';
import { type KeyPair, type Route, WebhookServer } from './server.js';

export function createExtension(host: ExtensionHost): Extension {
  const { operator, controllers, flags, home, metrics, log } = host;
  const converted = convertedKindsOf(operator);
  const webhooks = controllers
    .filter(isAdmission)
    .flatMap((controller) => webhooksOf(controller).map((webhook) => ({ controller, webhook })));
  const routes = new Map<string, Route>(
    webhooks.map(({ controller, webhook }) => [webhook.path, admissionRoute(controller, webhook, host)]),
  );
  if (converted.length > 0) routes.set(CONVERSION_PATH, conversionRoute(converted, host));
  const server = new WebhookServer(routes, flags.webhookBindAddress ?? { port: 0 }, metrics.registry);

  const { configuration } = webhookNames(operator.name, home);
  const targets = [
    ...converted.map((kind) => ({ resource: CRDS, name: resourceOf(kind) })),
    ...[...new Set(webhooks.map(({ webhook }) => webhook.type))].map((type) => ({
      resource: webhookConfigurations(type),
      name: configuration,
    })),
  ];
  const source = flags.webhookCertDir
    ? new MountedCertificate(flags.webhookCertDir, log)
    : new OwnCertificates(host, targets);
  let expiresAt: number | undefined;
  const use = async (keys: KeyPair): Promise<void> => {
    await server.use(keys);
    expiresAt = Date.parse(new X509Certificate(keys.cert).validTo) / 1000;
  };
  metrics.gaugeOnScrape(
    'operator_webhook_certificate_expiry_timestamp_seconds',
    'When the served certificate expires.',
    [],
    () => (expiresAt ? [[[], expiresAt]] : []),
  );
  return {
    serve: (stopping) => source.run(use, stopping).then(() => server.close()),
    health() {
      const isReady = server.isListening && source.isTrusted;
      const problem = source.problem ?? (isReady ? undefined : 'The webhooks have no certificate yet');
      return { isReady, problems: problem ? [problem] : [] };
    },
  };
}
