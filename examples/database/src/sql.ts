// All the SQL. A database and the role that owns it share one name, and each function can be run again after a crash.
import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';
import { type Client, escapeIdentifier, escapeLiteral } from 'pg';

/** The comment on a role that this operator made. A database is ours if such a role owns it. */
const MARK = 'Managed by database-operator';

type Holder = 'us' | 'stranger' | null;

/** Who has the name, as a role and as a database. */
export interface Holders {
  readonly role: Holder;
  readonly database: Holder;
}

/** PostgreSQL cuts a name at 63 bytes, so a hash keeps long ones apart. It also reserves those that start with pg_. */
export function sqlNameOf({ namespace, name }: { namespace: string; name: string }): string {
  const hash = createHash('sha256').update(`${namespace}/${name}`).digest('hex');
  const readable = `db_${namespace}_${name}`.replace(/\W/g, '_');
  return `${readable.slice(0, 42)}_${hash.slice(0, 20)}`;
}

export async function holdersOf(admin: Client, name: string): Promise<Holders> {
  const { rows } = await admin.query<Holders>(
    `WITH ours AS (SELECT oid FROM pg_roles WHERE rolname = $1 AND shobj_description(oid, 'pg_authid') = $2)
     SELECT
       (SELECT CASE WHEN oid IN (TABLE ours) THEN 'us' ELSE 'stranger' END
        FROM pg_roles WHERE rolname = $1) AS role,
       (SELECT CASE WHEN datdba IN (TABLE ours) THEN 'us' ELSE 'stranger' END
        FROM pg_database WHERE datname = $1) AS database`,
    [name, MARK],
  );
  return rows[0];
}

/** Makes whichever of the two is missing, and sets the password. Neither may be a stranger's. */
export async function provision(
  admin: Client,
  name: string,
  holders: Holders,
  password: string,
): Promise<void> {
  const id = escapeIdentifier(name);
  // The statements of one query are one transaction, so no crash leaves a role without its mark. An administrator
  // who is no superuser has to be a member of the role, to give it a database and to drop that.
  if (!holders.role)
    await admin.query(
      `CREATE ROLE ${id} LOGIN; COMMENT ON ROLE ${id} IS ${escapeLiteral(MARK)}; GRANT ${id} TO CURRENT_USER`,
    );
  // Every role may connect to a new database, so it starts closed. A session in template1 would block a copy of that.
  if (!holders.database)
    await admin.query(`CREATE DATABASE ${id} OWNER ${id} TEMPLATE template0 ALLOW_CONNECTIONS false`);
  // Only when needed: PostgreSQL fails one of two statements that alter a database at once, and it may be a person's.
  const { rowCount: isSetUp } = await admin.query(
    `SELECT FROM pg_database WHERE datname = $1 AND datallowconn
     AND NOT has_database_privilege('public', oid, 'CONNECT, CREATE, TEMPORARY')`,
    [name],
  );
  if (!isSetUp)
    await admin.query(
      `REVOKE ALL ON DATABASE ${id} FROM PUBLIC; ALTER DATABASE ${id} ALLOW_CONNECTIONS true`,
    );
  await admin.query(`ALTER ROLE ${id} PASSWORD ${escapeLiteral(verifierOf(password, name))}`);
}

/** Drops what is ours of the two, and ends the database's open sessions to do so. */
export async function drop(admin: Client, name: string): Promise<void> {
  const { role, database } = await holdersOf(admin, name);
  if (database === 'us') await admin.query(`DROP DATABASE ${escapeIdentifier(name)} WITH (FORCE)`);
  if (role === 'us') await admin.query(`DROP ROLE ${escapeIdentifier(name)}`);
}

/**
 * The SCRAM hash that PostgreSQL stores (RFC 5803). A server may log statements, so it never gets the password
 * itself. The salt follows from the role, so setting the same password again changes nothing.
 */
function verifierOf(password: string, role: string): string {
  const salt = createHash('sha256').update(role).digest().subarray(0, 16);
  const salted = pbkdf2Sync(password.normalize('NFKC'), salt, 4096, 32, 'sha256');
  const key = (label: string): Buffer => createHmac('sha256', salted).update(label).digest();
  const stored = createHash('sha256').update(key('Client Key')).digest('base64');
  return `SCRAM-SHA-256$4096:${salt.toString('base64')}$${stored}:${key('Server Key').toString('base64')}`;
}
