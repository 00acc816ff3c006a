// The same operator, with every request but the watches made by @kubernetes/client-node as it comes.
import { Readable } from 'node:stream';
import { ApiException, CustomObjectsApi, KubeConfig, setHeaderOptions } from '@kubernetes/client-node';
import { operator } from '../../operator/operator.js';
import type { ClusterAccess } from '../../toolkit/client/kubeconfig.js';
import { type HttpRequest, KeepAliveTransport } from '../../toolkit/client/transport.js';
import { runOperator } from '../../toolkit/process/run.js';

const OBJECT_PATH = /^\/apis\/([^/]+)\/([^/]+)\/namespaces\/([^/]+)\/([^/?]+)(?:\/([^/?]+))?(\/status)?/;

class StockTransport extends KeepAliveTransport {
  private readonly api: CustomObjectsApi;

  constructor(access: ClusterAccess) {
    super(access, 'stock');
    const config = new KubeConfig();
    config.loadFromFile(process.env.KUBECONFIG);
    this.api = config.makeApiClient(CustomObjectsApi);
  }

  override async send(request: HttpRequest) {
    const [, group, version, namespace, plural, name, status] = OBJECT_PATH.exec(request.path) ?? [];
    if (!group || (request.method === 'GET' && !name)) return super.send(request);
    const verb = { GET: 'get', POST: 'create', PATCH: 'patch', DELETE: 'delete' }[request.method];
    const parameters = { group, version, namespace, plural, name, body: request.body };
    const options = request.contentType && setHeaderOptions('Content-Type', request.contentType);
    try {
      const reply = await this.api[`${verb}NamespacedCustomObject${status ? 'Status' : ''}`](
        parameters,
        options,
      );
      return { status: 200, body: Readable.from(Buffer.from(JSON.stringify(reply))) };
    } catch (error) {
      if (!(error instanceof ApiException)) throw error;
      return { status: error.code, body: Readable.from(Buffer.from(`${error.body}`)) };
    }
  }
}

await runOperator(operator, (access) => new StockTransport(access));
