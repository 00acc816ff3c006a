import { PROBE_PORT } from '../define/operator.js';

/**
 * Holds SIGTERM back until the probe port answers, or for five seconds. As PID 1, node drops a signal that
 * arrives before its handler exists, and the port opens only after that.
 */
export const PRE_STOP_COMMAND = [
  'node',
  '-e',
  `setTimeout(process.exit, 5000); (function poll() { net.connect(${PROBE_PORT}, '127.0.0.1', process.exit).on('error', () => setTimeout(poll, 100)); })();`,
];

/** A pod that is being deleted still gets webhook requests, until every node has heard that it has left the Service. */
export const LINGER_COMMAND = ['node', '-e', 'setTimeout(process.exit, 5000);'];
