// The explorer's end of agent-process.ts.
import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import type { Preload } from '../operator-process.js';
import type { Rig } from '../rig.js';

/** `lose` lets the call through and cuts the connection at its reply. `fail` keeps it from being made. */
export type Effect = 'lose' | 'fail';

export interface FromAgent {
  readonly id: number;
  /** Such as `PUT /pins/1`. */
  readonly call: string;
}

export type ToAgent = { readonly id: number; readonly effect?: Effect } | { readonly hurryMs: number };

/** For a ready object, a longer `requeueAfter` is a check now and then, and no way to recover from a fault. */
const HURRY_MS = 60_000;

export class Agent implements Preload {
  /** How many outside calls the operator has made. */
  calls = 0;
  fault: (call: string) => Effect | undefined = () => undefined;

  private process: ChildProcess | undefined;

  private constructor(readonly file: string) {}

  /** The rig's operator has it from its next start. */
  static async install({ plane, proxy, operator }: Rig): Promise<Agent> {
    const { port } = new URL(proxy.server);
    const agent = new Agent(join(plane.folder, `agent-${port}.cjs`));
    await build({
      entryPoints: [fileURLToPath(new URL('agent-process.js', import.meta.url))],
      outfile: agent.file,
      bundle: true,
      platform: 'node',
      define: { API_PORT: port },
    });
    operator.preload = agent;
    return agent;
  }

  attach(process: ChildProcess): void {
    this.process = process;
    process.on('message', ({ id, call }: FromAgent) => {
      this.calls++;
      send(process, { id, effect: this.fault(call) });
    });
  }

  /** Starts at once the passes that the controllers have asked for. */
  hurry(): void {
    if (this.process) send(this.process, { hurryMs: HURRY_MS });
  }
}

/** The process may just have been killed, which is no error. */
function send(process: ChildProcess, message: ToAgent): void {
  process.send(message, () => undefined);
}
