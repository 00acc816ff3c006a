// A throwaway PostgreSQL on loopback, which asks for passwords.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

const HOST = '127.0.0.1';
const DEBIAN = '/usr/lib/postgresql';
const CONDA_PACKAGE = 'postgresql=18';

/** PostgreSQL refuses to run as root, so under root it runs as the user `nobody`. */
const account = userInfo().uid === 0 ? { uid: 65534, gid: 65534 } : undefined;
/** That user may not be able to enter root's TMPDIR. */
const TEMP = account ? '/tmp' : tmpdir();

/** The keys of a Database's Secret. */
export type Login = Readonly<Record<'host' | 'port' | 'database' | 'username' | 'password', string>>;

export interface Postgres {
  readonly host: string;
  readonly port: number;
  readonly superuser: Login;
  /** As on a cloud, this role has CREATEDB and CREATEROLE and is no superuser. */
  readonly admin: Login;
  /** Has every statement that the server was sent. */
  log(): string;
  stop(): Promise<void>;
  /** Starts it again after `stop`, with the same port and data. */
  start(): Promise<void>;
}

export async function connect({ host, port, database, username, password }: Login): Promise<pg.Client> {
  const client = new pg.Client({ host, port: Number(port), database, user: username, password, ssl: false });
  client.on('error', () => {});
  await client.connect().catch(async (error: unknown) => {
    await client.end();
    throw error;
  });
  return client;
}

/** Runs SQL in a session of its own. */
export async function query(login: Login, sql: string, values?: string[]): Promise<pg.QueryResultRow[]> {
  const client = await connect(login);
  return (await client.query(sql, values).finally(() => client.end())).rows;
}

export const canLogIn = (login: Login): Promise<boolean> =>
  query(login, 'SELECT').then(
    () => true,
    () => false,
  );

/** The folder with PostgreSQL's programs. They are installed if this machine has none. */
export const postgresPrograms = (): string => findPrograms() ?? installPrograms();

/** @param parent where its data goes. Under root, `nobody` has to be able to enter it */
export async function startPostgres(parent = TEMP): Promise<Postgres> {
  const bin = postgresPrograms();
  const port = await freePort();
  const loginOf = (username: string): Login => {
    const password = randomBytes(16).toString('hex');
    return { host: HOST, port: `${port}`, database: 'postgres', username, password };
  };
  const [superuser, admin] = [loginOf('postgres'), loginOf('provisioner')];

  const cwd = fs.mkdtempSync(join(parent, 'postgres-'));
  let server: ChildProcess | undefined;
  process.on('exit', () => {
    server?.kill('SIGQUIT');
    fs.rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  });
  // A signal would otherwise end the process without that.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.on(signal, () => process.listenerCount(signal) === 1 && process.exit(1));

  if (account) fs.chownSync(cwd, account.uid, account.gid);
  const options = { ...account, cwd, env: { LC_ALL: 'C' } };
  fs.writeFileSync(join(cwd, 'password'), superuser.password);
  const flags = ['--username=postgres', '--pwfile=password', '--auth=scram-sha-256', '--encoding=UTF8'];
  execFileSync(join(bin, 'initdb'), [...flags, '--no-sync', 'data'], options);

  const logFile = fs.openSync(join(cwd, 'log'), 'a');
  const log = (): string => fs.readFileSync(join(cwd, 'log'), 'utf8');
  const isRunning = (): boolean => server?.exitCode === null && server.signalCode === null;

  async function start(): Promise<void> {
    const address = [`--listen_addresses=${HOST}`, `--port=${port}`, '--unix_socket_directories='];
    // With mmap, a server that is killed leaves nothing in /dev/shm.
    const settings = ['--fsync=off', '--log_statement=all', '--dynamic_shared_memory_type=mmap'];
    const args = ['-D', 'data', ...address, ...settings];
    server = spawn(join(bin, 'postgres'), args, { ...options, stdio: ['ignore', logFile, logFile] });
    for (const deadline = Date.now() + 60_000; !(await canLogIn(superuser)); await sleep(100))
      if (!isRunning() || Date.now() > deadline) throw new Error(`PostgreSQL did not start:\n${log()}`);
  }

  async function stop(): Promise<void> {
    if (isRunning() && server?.kill('SIGINT')) await once(server, 'exit');
  }

  await start();
  const password = pg.escapeLiteral(admin.password);
  await query(superuser, `CREATE ROLE ${admin.username} LOGIN CREATEDB CREATEROLE PASSWORD ${password}`);
  return { host: HOST, port, superuser, admin, log, stop, start };
}

function findPrograms(): string | undefined {
  const debian = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).map((each) => join(DEBIAN, each, 'bin')) : [];
  return [...(process.env.PATH?.split(delimiter) ?? []), ...debian].find((folder) =>
    ['initdb', 'postgres'].every((program) => fs.existsSync(join(folder, program))),
  );
}

/** Not under the home folder, since root's is closed to the account that runs the server. */
function installPrograms(): string {
  const { uid } = userInfo();
  const cache = join(TEMP, `database-operator-${uid}`);
  fs.mkdirSync(cache, { recursive: true, mode: 0o755 });
  if (fs.lstatSync(cache).uid !== uid) throw new Error(`${cache} is another user's. Remove it.`);
  const prefix = join(cache, CONDA_PACKAGE.replace('=', '-'));
  const done = join(prefix, 'installed');
  if (!fs.existsSync(done)) {
    console.error(`Installing ${CONDA_PACKAGE} from conda-forge into ${prefix} (once)`);
    fs.rmSync(prefix, { recursive: true, force: true });
    const flags = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    try {
      execFileSync('micromamba', ['create', ...flags, CONDA_PACKAGE], { stdio: ['ignore', 2, 2] });
    } catch (cause) {
      throw new Error('Cannot install PostgreSQL. Put it or micromamba on your PATH.', { cause });
    }
    fs.writeFileSync(done, '');
  }
  return join(prefix, 'bin');
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, HOST);
  await once(probe, 'listening');
  const address = probe.address();
  await once(probe.close(), 'close');
  if (!address || typeof address === 'string') throw new Error('Cannot find a free port.');
  return address.port;
}
