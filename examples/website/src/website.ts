// A page of HTML, served by nginx.
import { Size } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { defineController, defineKind, kinds } from 'cdk8s-tictactoe/operator';
import * as v from 'valibot';

export const Website = defineKind({
  group: 'example.com',
  version: 'v1',
  kind: 'Website',
  spec: v.object({
    html: v.string(),
    image: v.optional(v.string(), 'nginxinc/nginx-unprivileged:1.28.0-alpine'),
    replicas: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)), 1),
  }),
  status: v.object({ url: v.string() }),
  rules: [{ rule: "self.metadata.name.matches('^[a-z][-a-z0-9]{0,62}$')", message: 'Use a DNS label.' }],
});

// cdk8s-plus would otherwise reserve a whole core for each pod.
const resources = { cpu: { request: kplus.Cpu.millis(10) }, memory: { limit: Size.mebibytes(64) } };

export const controller = defineController(Website, {
  owns: [kinds.ConfigMap, kinds.Deployment, kinds.Service],
  async reconcile({ metadata: { name, namespace }, spec: { html, image, replicas } }, context) {
    await context.apply((chart) => {
      const page = new kplus.ConfigMap(chart, 'page', { metadata: { name }, data: { 'index.html': html } });
      const server = new kplus.Deployment(chart, 'server', { metadata: { name }, replicas });
      const nginx = server.addContainer({ image, portNumber: 8080, resources });
      nginx.mount('/usr/share/nginx/html', kplus.Volume.fromConfigMap(chart, 'html', page, { name: 'html' }));
      nginx.mount('/tmp', kplus.Volume.fromEmptyDir(chart, 'tmp', 'tmp'));
      server.exposeViaService({ name, ports: [{ port: 80, targetPort: 8080 }] });
    });
    return { status: { url: `http://${name}.${namespace}.svc` } };
  },
});
