// Loaded before an operator's code under `plan`. It refuses what would have an effect outside the process, and says
// so. It guards against accidents: code that wants to get round it can.
import childProcess from 'node:child_process';
import dgram from 'node:dgram';
import { channel, subscribe } from 'node:diagnostics_channel';
import { ClientRequest } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import { Socket } from 'node:net';
import workerThreads from 'node:worker_threads';
import { GATEWAY_PORT_VARIABLE, PLANNER, type PlanMessage, REFUSALS_CHANNEL, isRead } from './protocol.js';

type Method = (this: unknown, ...args: unknown[]) => unknown;

const gatewayPort = Number(process.env[GATEWAY_PORT_VARIABLE]);
const refusals = channel(REFUSALS_CHANNEL);

/** @param what completes "The controller tried to ..." */
function refuse(what: string): Error {
  if (refusals.hasSubscribers) refusals.publish(what);
  else process.send?.({ stray: what } satisfies PlanMessage);
  return Object.assign(new Error(`A plan does not let a controller ${what}.`), { code: 'EPERM' });
}

function forbid(owner: object, name: string, describe: (first: unknown) => string): void {
  // Not an arrow function, since one of these is a constructor.
  (owner as Record<string, Method>)[name] = function (first) {
    throw refuse(describe(first));
  };
}

/** Arguments may hold a password, so only the program is named. */
const running = (command: unknown): string => `run ${String(command).split(' ')[0]}`;

forbid(childProcess.ChildProcess.prototype, 'spawn', (options) =>
  running((options as { file: string }).file),
);
for (const name of ['spawnSync', 'execSync', 'execFileSync']) forbid(childProcess, name, running);
for (const name of ['send', 'connect']) forbid(dgram.Socket.prototype, name, () => 'send a UDP packet');
// A thread has modules of its own, which nothing here would guard.
forbid(workerThreads, 'Worker', () => 'start a worker thread');
syncBuiltinESMExports();

const sockets = Socket.prototype as unknown as { connect: Method };
const { connect } = sockets;
sockets.connect = function (...args) {
  const [first, second] = args.flat();
  const target =
    typeof first === 'object' ? first : Number(first) ? { port: first, host: second } : { path: first };
  const { host, port, path } = target as { host?: unknown; port?: number; path?: string };
  if (!path && host === '127.0.0.1' && Number(port) === gatewayPort) return connect.apply(this, args);
  const error = refuse(`connect to ${path || `${typeof host === 'string' ? host : 'localhost'}:${port}`}`);
  const socket = this as Socket;
  // It fails as a connection does, since few clients expect a throw here.
  Object.assign(socket, { connecting: true });
  setImmediate(() => socket.destroy(error));
  return socket;
};

// The gateway turns down the writes of a controller's own client. Only here is it known whose pass they belong to.
function noteRequest(method: string, path: string, isUpgrade: boolean): void {
  if (!isRead(method, path, isUpgrade)) refuse(`send ${method} ${path.split('?')[0]}`);
}

const requests = ClientRequest.prototype as unknown as { end: Method };
const { end } = requests;
requests.end = function (...args) {
  const request = this as ClientRequest;
  if (request.getHeader('user-agent') !== PLANNER)
    noteRequest(request.method, request.path, request.hasHeader('upgrade'));
  return end.apply(this, args);
};

subscribe('undici:request:create', (message) => {
  const { method, path, upgrade } = (message as { request: Record<'method' | 'path' | 'upgrade', string> })
    .request;
  noteRequest(method, path, !!upgrade);
});
