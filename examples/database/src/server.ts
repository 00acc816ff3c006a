// A PostgreSQL server that runs elsewhere, and the way to its administrator's session.
import { Socket } from 'node:net';
import { Duration } from 'cdk8s';
import { defineController, defineKind, kinds } from 'cdk8s-tictactoe/operator';
import type { Context, ObjectOf, Outcome } from 'cdk8s-tictactoe/operator';
import pg from 'pg';
import * as v from 'valibot';

export const Name = v.pipe(v.string(), v.regex(/^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/), v.maxLength(253));

export const DatabaseServer = defineKind({
  group: 'data.example.com',
  version: 'v1',
  kind: 'DatabaseServer',
  scope: 'Cluster',
  spec: v.object({
    host: v.pipe(v.string(), v.regex(/^[-.:\w]+$/), v.description('A DNS name or an IP address.')),
    port: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535)), 5432),
    adminSecret: v.pipe(
      v.object({ namespace: Name, name: Name }),
      v.description('Has the username and password of a role with CREATEDB and CREATEROLE.'),
    ),
  }),
});

export type Server = ObjectOf<typeof DatabaseServer>;

export const servers = defineController(DatabaseServer, {
  reads: [kinds.Secret],
  // Nothing in the cluster changes when a server goes down, so it has to be asked.
  reconcile: (server, context) =>
    asAdmin(server, context, async () => ({ requeueAfter: Duration.seconds(30) })),
});

/** Does the work in a session of the server's administrator. If there can be none, the outcome says why. */
export async function asAdmin(
  { spec: { host, port, adminSecret } }: Pick<Server, 'spec'>,
  context: Pick<Context<never, typeof kinds.Secret, never, unknown>, 'get' | 'notReady' | 'signal'>,
  work: (admin: pg.Client) => Promise<Outcome>,
): Promise<Outcome> {
  const source = `the Secret ${adminSecret.namespace}/${adminSecret.name}`;
  const { data } = (await context.get(kinds.Secret, adminSecret)) ?? {};
  if (!data?.username || !data.password)
    return context.notReady('AdminSecretMissing', `Put a username and a password in ${source}.`);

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
