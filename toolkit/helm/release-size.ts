// Helm keeps a release in one Secret, and finds out only at install that it does not fit.
import { gzipSync } from 'node:zlib';

const MAX_KIB = 1024;

/** For the user's values, which a release holds once as given and once as rendered. */
const SPARE_KIB = 32;

/**
 * A release is JSON that holds the chart's files in base64 and the rendered objects. It is compressed, and then put
 * in base64 again.
 *
 * @param objects text that compresses as the rendered objects do
 * @param advice how to make it smaller
 */
export function checkReleaseFits(files: Iterable<string>, objects: string, advice: string): void {
  const compressed = gzipSync(Buffer.from([...files].join('')).toString('base64') + JSON.stringify(objects));
  const size = Math.ceil((compressed.length * 4) / 3 / 1024) + SPARE_KIB;
  if (size <= MAX_KIB) return;
  throw new Error(
    `A release of the chart would take about ${size} KiB, and Helm stores it in a Secret of at most ${MAX_KIB}. ` +
      `${advice} To do without a chart, give writeDist chart: false.`,
  );
}
