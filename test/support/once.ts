// Work that a run of the tests does once, whichever process needs it first.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Resolves to the text that `make` gave, or throws what it threw. `.ci/run` sets TICTACTOE_RUN_FOLDER so that its
 * suites share the results. Otherwise they last as long as the global setup's temporary folder.
 */
export async function once(name: string, make: (folder: string) => Promise<string>) {
  const folder = join(process.env.TICTACTOE_RUN_FOLDER ?? tmpdir(), `once-${name}`);
  const outcome = join(folder, 'outcome.json');
  if (claim(folder)) {
    const made = await make(folder).then(
      (result) => ({ result }),
      (error) => ({ error: String(error) }),
    );
    writeFileSync(`${outcome}.partial`, JSON.stringify(made));
    renameSync(`${outcome}.partial`, outcome);
  }
  const deadline = Date.now() + 600_000;
  while (!existsSync(outcome)) {
    if (Date.now() > deadline) throw new Error(`The process that began "${name}" has not finished it.`);
    await sleep(200);
  }
  const { result, error } = JSON.parse(readFileSync(outcome, 'utf8'));
  if (error) throw new Error(error);
  return result as string;
}

/** Only one process can make a folder. */
function claim(folder: string) {
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}
