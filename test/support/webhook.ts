// Someone else's admission webhook, served on loopback.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { ControlPlane } from '../../toolkit/testing/control-plane.js';

/** An answer that allows the write, with these JSON Patch operations. */
export const patched = (...operations: object[]) => ({
  allowed: true,
  ...(operations.length > 0 && { patchType: 'JSONPatch', patch: btoa(JSON.stringify(operations)) }),
});

/** Has the API server ask `review` about each such write in the namespace. Resolves to a function that stops it. */
export async function serveWebhook(
  plane: ControlPlane,
  namespace: string,
  resources: string[],
  operations: string[],
  review: (object) => object | Promise<object>,
  options: object = {},
) {
  const cert = readFileSync(plane.certificate);
  const key = readFileSync(join(plane.folder, 'apiserver.key'));
  const server = createServer({ cert, key }, async (request, response) => {
    // The body is cut short if the test ends meanwhile.
    const { apiVersion, kind, request: asked } = await json(request).catch(() => ({}));
    if (!asked) return;
    const answer = { uid: asked.uid, ...(await review(asked.object)) };
    response.setHeader('Content-Type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: answer }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: 'policy.example.com',
    clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: cert.toString('base64') },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources, operations }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    ...options,
  };
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: randomUUID() },
    webhooks: [webhook],
  };
  await plane.kubectl(['create', '-f', '-'], JSON.stringify(configuration));
  return () => void server.close().closeAllConnections();
}
