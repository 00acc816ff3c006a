// A case is one small controller in two versions: with a planted bug, and with that bug mended.
import { once } from 'node:events';
import { connect } from 'node:net';
import * as v from 'valibot';
import { defineKind, kinds } from '../../toolkit/index.js';
import type { Scenario } from '../../toolkit/testing/index.js';

export const App = defineKind({
  group: 'planted.example.com',
  version: 'v1',
  kind: 'App',
  spec: v.object({
    size: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)), 1),
    users: v.optional(v.array(v.pipe(v.string(), v.regex(/^[a-z]+$/)))),
  }),
  status: v.object({ value: v.string() }),
});

export interface Case {
  /** `tools` has the object as `app`, the context as `ctx`, the outside as `store`, and `isBuggy`. */
  reconcile(tools): unknown;
  finalize?(tools): unknown;
  readonly scenario: Scenario;
  /** The fault that shows the bug, if it takes one. */
  readonly fault?: string;
  /** What the failure says. A case without it has no bug, and only looks as if it had. */
  readonly finding?: RegExp;
}

export const configMap = (name: string, data = {}) => ({ kind: 'ConfigMap', metadata: { name }, data });

export const create =
  (spec = {}, name = 'a') =>
  (run) =>
    run.create(App, { metadata: { name }, spec });
export const edit = (spec) => (run) => run.patch(App, 'a', { spec });
export const createSource = (text) => (run) =>
  run.create(kinds.ConfigMap, { metadata: { name: 'source' }, data: { text } });
export const editSource = (text) => (run) => run.patch(kinds.ConfigMap, 'source', { data: { text } });
export const sourceText = async (ctx) => (await ctx.get(kinds.ConfigMap, 'source'))?.data?.text;

/** The operator's client of store.ts, for one namespace. */
export function storeClient({ httpPort, tcpPort }, namespace: string) {
  const send = (method: string, key = '', body?: string) =>
    fetch(`http://127.0.0.1:${httpPort}/${namespace}/${key}`, { method, body });
  const checked = async (method: string, key?: string, body?: string) => {
    const response = await send(method, key, body);
    if (!response.ok) throw new Error(`The store answered ${response.status}.`);
    return response.text();
  };
  return {
    send,
    add: (value: string) => checked('POST', '', value),
    put: (key: string, value: string) => checked('PUT', key, value),
    get: (key: string) => checked('GET', key),
    remove: (key: string) => checked('DELETE', key),
    async overTcp(method: string, key = '', value = '') {
      const socket = connect(tcpPort, '127.0.0.1');
      socket.write(JSON.stringify([method, namespace, key, value]));
      const [reply] = await once(socket, 'data').finally(() => socket.destroy());
      return String(reply).trim();
    },
  };
}
