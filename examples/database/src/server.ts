// A PostgreSQL server that runs elsewhere, and the way to its administrator's session.
import { Socket } from 'node:net';
import { Duration } from 'cdk8s';
import { defineController, kinds } from 'cdk8s-tictactoe/operator';
import type { ContextWith, Outcome } from 'cdk8s-tictactoe/operator';
import pg from 'pg';
import { Database, DatabaseServer, type Server } from './kinds.js';

export const servers = defineController(DatabaseServer, {
  reads: [kinds.Secret],
  selects: [Database],

  async reconcile(server, context) {
    const users = await context.select(Database, { fields: { spec: { server: server.metadata.name } } });
    // Nothing in the cluster changes when a server goes down, so it has to be asked.
    const outcome = await asAdmin(server, context, async () => ({ requeueAfter: Duration.seconds(30) }));
    return { ...outcome, status: { databases: users.length } };
  },

  async finalize({ metadata }, context) {
    const users = await context.select(Database, { fields: { spec: { server: metadata.name } } });
    if (!users[0]) return {};
    const { namespace, name } = users[0].metadata;
    const advice = `Delete the Databases on this server first, such as ${namespace}/${name}.`;
    return { ...context.notReady('InUse', advice), status: { databases: users.length } };
  },
});

/**
 * Does the work in a session of the server's administrator. If there can be none, the outcome says why. A plan
 * connects to nothing, so it does the work without one.
 */
export async function asAdmin(
  { spec: { host, port, adminSecret } }: Pick<Server, 'spec'>,
  context: ContextWith<{ reads: typeof kinds.Secret }>,
  work: (admin?: pg.Client) => Promise<Outcome>,
): Promise<Outcome> {
  const source = `the Secret ${adminSecret.namespace}/${adminSecret.name}`;
  const { data } = (await context.get(kinds.Secret, adminSecret)) ?? {};
  if (!data?.username || !data.password)
    return context.notReady('AdminSecretMissing', `Put a username and a password in ${source}.`);

  if (context.isPlan) return work();
  context.signal.throwIfAborted();
  const admin = new pg.Client({
    host,
    port,
    database: 'postgres',
    user: Buffer.from(data.username, 'base64').toString(),
    password: Buffer.from(data.password, 'base64').toString(),
    connectionTimeoutMillis: 5_000,
    // The server gives up before the pass does, so a statement that waits for a lock does not run long after it.
    statement_timeout: 60_000,
    // pg takes no signal, but its socket does.
    stream: () => new Socket({ signal: context.signal }),
  });
  // A broken connection also fails the next query, which is where it is reported.
  admin.on('error', () => {});
  try {
    await admin.connect();
  } catch (error) {
    await admin.end();
    // PostgreSQL's error codes of class 28 are about authorization.
    const outcome =
      error instanceof pg.DatabaseError && error.code?.startsWith('28')
        ? context.notReady('LoginRefused', `The server refuses the login in ${source}: ${error.message}`)
        : context.notReady('ServerUnreachable', `Cannot connect to ${host}:${port}: ${causeOf(error)}`);
    return { ...outcome, requeueAfter: Duration.seconds(5) };
  }
  return work(admin).finally(() => admin.end());
}

/** A host with several addresses fails with an error for each, and no message of its own. */
function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
