// The node port of a preview stack's sample Grafana.
import { createHash } from 'node:crypto';

/** Above the port of `dev`'s own sample, and within the default range for node ports. */
const NODE_PORTS = { first: 30400, count: 2368 };

/** A node port belongs to the whole cluster. Counting on from the name's last number keeps `pr-1` off `pr-2`'s. */
export function previewNodePort(stack: string): number {
  const [, stem = '', number = ''] = /^(.*?)(\d{0,9})$/.exec(stack) ?? [];
  const start = createHash('sha256').update(stem).digest().readUInt32BE();
  return NODE_PORTS.first + ((start + Number(number)) % NODE_PORTS.count);
}
