// A database on a DatabaseServer, the role that owns it, and a Secret to log in with.
import { randomBytes } from 'node:crypto';
import { Duration } from 'cdk8s';
import { defineController, kinds } from 'cdk8s-tictactoe/operator';
import type { ContextWith, Outcome } from 'cdk8s-tictactoe/operator';
import type { Client } from 'pg';
import { Database, DatabaseServer, type Server } from './kinds.js';
import { asAdmin } from './server.js';
import { drop, holdersOf, provision, sqlNameOf } from './sql.js';

export const databases = defineController(Database, {
  owns: [kinds.Secret],
  reads: [DatabaseServer, kinds.Secret],
  remembers: ['reachedServer'],

  reconcile: ({ metadata, spec }, context) =>
    onServer(spec.server, context, async (admin, { spec: { host, port } }) => {
      const name = sqlNameOf(metadata);
      const holders = admin ? await holdersOf(admin, name) : { role: null, database: null };
      if (holders.role === 'stranger' || holders.database === 'stranger') {
        const advice = `Someone else's role or database has the name ${name}. Rename it, or this Database.`;
        return { ...context.notReady('NameTaken', advice), requeueAfter: Duration.minutes(1) };
      }
      // Before anything is made, so that `finalize` knows whether there can be something to drop.
      await context.remember('reachedServer', 'true');

      // Only now that the server answers, so that an outage does not replace a password that works.
      const { current } = await context.generated(metadata.name, {
        keys: ['password'],
        revision: spec.passwordRevision,
        retain: true,
        generate: () => ({ password: randomBytes(24).toString('base64url') }),
      });
      const password = current.password.toString();
      const stringData = { host, port: `${port}`, database: name, username: name, password };
      // Retained under either policy, because only the policy at the time of the delete counts.
      await context.apply([
        context.child({ kind: 'Secret', metadata: { name: metadata.name }, stringData }, { retain: true }),
      ]);
      if (admin) await provision(admin, name, holders, password);
      // No watch reports a change that someone makes on the server.
      return { requeueAfter: Duration.minutes(10) };
    }),

  async finalize({ metadata, spec }, context) {
    if (spec.deletionPolicy === 'Retain' || !context.recall('reachedServer')) return {};
    return onServer(spec.server, context, async (admin) => {
      if (admin) await drop(admin, sqlNameOf(metadata));
      for (const secret of context.list(kinds.Secret)) await context.delete(secret);
      return {};
    });
  },
});

/** Like `asAdmin`, for the DatabaseServer of this name. */
async function onServer(
  name: string,
  context: ContextWith<{ reads: typeof DatabaseServer | typeof kinds.Secret }>,
  work: (admin: Client | undefined, server: Server) => Promise<Outcome>,
): Promise<Outcome> {
  const server = await context.get(DatabaseServer, name);
  if (!server) return context.notReady('ServerMissing', `Create the DatabaseServer ${name}.`);
  // Its own controller keeps trying, and its recovery starts a pass here. So no Database has to wait for a timeout.
  const ready = server.status.conditions?.find(({ type }) => type === 'Ready');
  // A deleted server is only waiting for its Databases, which need it for their own cleanup.
  if (ready?.status === 'False' && !server.metadata.deletionTimestamp)
    return context.notReady(ready.reason, `The DatabaseServer ${name} is not ready. ${ready.message}`);
  return asAdmin(server, context, (admin) => work(admin, server));
}
