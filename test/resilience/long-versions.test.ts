// Resource versions of 19 digits, as GKE has. A proxy stands in for that: it lengthens the real server's.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import split from 'split2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readRecord } from '../../apis/annotations.js';
import { useCluster } from '../support/game-cluster.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { MOVES, PROXIES } from '../support/table.js';

const cluster = useCluster();
const OFFSET = 1760342223637160000n;
let proxy: https.Server;
let writes = 0;

/** In a query, in an object and in a JSON patch. Version 1 is the one that no object has. */
const shift = (content: string, by: bigint) =>
  content.replace(
    /(resourceVersion(?:=|":"|","value":"))(\d{2,})/g,
    (_, before, digits) => before + (BigInt(digits) + by),
  );

beforeAll(async () => {
  const cert = readFileSync(cluster.plane.certificate);
  const key = readFileSync(join(cluster.plane.folder, 'apiserver.key'));
  proxy = https.createServer({ cert, key }, async (request, response) => {
    const { method, url, headers } = request;
    if (method !== 'GET' && !/leases|events/.test(url)) writes++;
    delete headers['content-length'];
    const outgoing = https.request(cluster.plane.server, {
      method,
      headers,
      path: shift(url, -OFFSET),
      ca: cert,
    });
    response.on('close', () => outgoing.destroy());
    outgoing.on('error', () => response.destroy());
    outgoing.on('response', (upstream) => {
      response.writeHead(upstream.statusCode).flushHeaders();
      upstream.pipe(split((line) => `${shift(line, OFFSET)}\n`)).pipe(response);
    });
    outgoing.end(shift(await text(request), -OFFSET));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
});

afterAll(() => void proxy.close().closeAllConnections());

const start = () => cluster.operator({ server: `https://127.0.0.1:${proxy.address().port}` });

test('Moves one version apart play in order, their records open, and the operator comes to rest', async () => {
  const table = await cluster.table();
  await table.game('g', SEEDED);
  await table.create(PROXIES, { metadata: { name: 'p' }, spec: { replicas: 0 } });
  const created = [];
  for (const [index, cell] of LINE.entries()) created.push(await table.move('g', 'zyxw'[index], cell));
  await start();
  await table.expectSettled('g', after(4));
  await table.waitForReason(PROXIES, 'p', 'Available');
  for (const [index, { metadata }] of created.entries()) {
    expect(readRecord(await table.get(MOVES, metadata.name))).toMatchObject({
      order: [metadata.creationTimestamp, `${BigInt(metadata.resourceVersion) + OFFSET}`],
      hold: { turn: index + 1 },
    });
  }

  await cluster.stopOperators();
  const before = writes;
  const operator = await start();
  await expect.poll(async () => (await operator.metrics('controller_runtime_reconcile_total'))[0]).toBe(2);
  expect(writes).toBe(before);
});
