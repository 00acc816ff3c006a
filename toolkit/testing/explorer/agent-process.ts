// Runs inside the operator's process while it is explored, and asks the explorer what becomes of each outside call.
// It works on sockets, above TLS, so that it serves any HTTP client and any protocol of requests and replies.
import { channel } from 'node:diagnostics_channel';
import { Socket } from 'node:net';
import { HURRY_CHANNEL } from '../../define/time-scale.js';
import type { Effect, FromAgent, ToAgent } from './agent.js';

/** The bundler fills this in. */
declare const API_PORT: number;

type Method = (this: Socket, ...args: unknown[]) => unknown;

/** A call is all that is sent between two replies. */
interface Connection {
  isCalling: boolean;
  effect?: Effect;
}

const REQUEST_LINE = /^([A-Z]+ [^\s?]+)\S* HTTP\/1/;
const UNAVAILABLE = 'HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\ncontent-length: 0\r\n\r\n';

const ports = new WeakMap<Socket, number>();
const connections = new WeakMap<Socket, Connection>();
const answers = new Map<number, (effect: Effect | undefined) => void>();
let lastId = 0;

process.on('message', (message: ToAgent) => {
  if ('hurryMs' in message) return channel(HURRY_CHANNEL).publish(message.hurryMs);
  answers.get(message.id)?.(message.effect);
  answers.delete(message.id);
});

function ask(call: string, answer: (effect: Effect | undefined) => void): void {
  answers.set(++lastId, answer);
  process.send?.({ id: lastId, call } satisfies FromAgent);
}

function wrap(
  name: string,
  wrapper: (socket: Socket, args: unknown[], proceed: () => unknown) => unknown,
): void {
  const methods = Socket.prototype as unknown as Record<string, Method>;
  const original = methods[name];
  methods[name] = function (...args) {
    return wrapper(this, args, () => original?.apply(this, args));
  };
}

function reset(socket: Socket): void {
  socket.destroy(
    Object.assign(new Error('read ECONNRESET (injected by the explorer)'), { code: 'ECONNRESET' }),
  );
}

// A socket does not know its port until it is connected, and may be written to before that.
wrap('connect', (socket, args, proceed) => {
  const [target] = args.flat();
  ports.set(socket, Number(typeof target === 'object' ? (target as { port?: unknown }).port : target));
  return proceed();
});

wrap('push', (socket, [data], proceed) => {
  const connection = connections.get(socket);
  if (!connection || data === null) return proceed();
  if (connection.effect === 'lose') return reset(socket);
  connection.isCalling = false;
  return proceed();
});

for (const name of ['_write', '_writev']) {
  wrap(name, (socket, args, proceed) => {
    const port = ports.get(socket) ?? socket.remotePort;
    const wasAccepted = !!(socket as { server?: unknown }).server;
    if (!port || port === API_PORT || wasAccepted) return proceed();

    const connection = connections.get(socket) ?? { isCalling: false };
    connections.set(socket, connection);
    const drop = args.at(-1) as () => void;
    if (connection.effect === 'fail') return drop();
    if (connection.isCalling) return proceed();

    connection.isCalling = true;
    const first = Array.isArray(args[0]) ? (args[0][0] as { chunk: unknown }).chunk : args[0];
    // Anything but the method and the path could be a secret.
    const request = REQUEST_LINE.exec(String(first))?.[1];
    return ask(request ?? `a message to port ${port}`, (effect) => {
      connection.effect = effect;
      if (effect !== 'fail') return void proceed();
      drop();
      if (request) socket.push(UNAVAILABLE);
      else reset(socket);
    });
  });
}
