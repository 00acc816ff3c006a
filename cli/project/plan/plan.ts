// `plan`: bundles the project's source, and runs it in a guarded process against a dry run of the cluster.
import { fork } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundlePlanner } from '../../../toolkit/bundle/bundle.js';
import type { Fields } from '../../../toolkit/kinds/json.js';
import {
  GATEWAY_PORT_VARIABLE,
  type Plan,
  type PlanMessage,
  type PlanProblem,
  type PlanRequest,
} from '../../../toolkit/plan/protocol.js';
import { Failure } from '../../plugin/failure.js';
import { interruption } from '../../plugin/interruption.js';
import { manifestsAt, nameOf } from '../../plugin/manifest-files.js';
import type { Session } from '../../plugin/session.js';
import { plain } from '../../plugin/terminal.js';
import { type Gateway, openGateway } from './gateway.js';

export interface PlanOptions {
  readonly entry: string;
  readonly filename?: readonly string[];
  readonly namespace?: string;
  readonly operatorNamespace?: string;
}

/** What `-o json` prints. */
export interface PlanReport extends Plan {
  readonly formatVersion: 1;
  readonly context: string;
  readonly server: string;
  readonly exitCode: number;
}

const EXIT = { unchanged: 0, incomplete: 1, changes: 2, destroys: 3 };

const INSTALL_FOLDER = 'dist/install';

export async function plan(
  session: Session,
  options: PlanOptions,
  flags: readonly string[],
): Promise<PlanReport> {
  const { context, server } = session.access;
  const files = await objectsIn(options.filename ?? []);
  const synthesized = existsSync(INSTALL_FOLDER) ? await manifestsAt(INSTALL_FOLDER) : [];
  console.error(
    plain(`Planning against ${context ? `the context ${context}` : "this pod's cluster"} (${server})`),
  );

  const folder = mkdtempSync(join(tmpdir(), 'plan-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const [programs, gateway] = await Promise.all([
    bundlePlanner(options.entry, folder),
    openGateway(session.transport, folder, session.namespace),
    // Now, so that a failure is told as for any other command.
    session.client.getPath('/api'),
  ]);
  try {
    const made = await runPlanner(programs, gateway, {
      kubeconfig: gateway.planner,
      namespace: options.namespace || undefined,
      defaultNamespace: session.namespace,
      operatorNamespace: options.operatorNamespace,
      files,
      synthesized: synthesized
        .map(([, manifest]) => manifest as Fields)
        .filter(({ kind }) => kind === 'Deployment'),
      flags,
    });
    return { formatVersion: 1, context, server, exitCode: exitCodeOf(made), ...made };
  } finally {
    gateway.close();
  }
}

async function objectsIn(paths: readonly string[]): Promise<PlanRequest['files']> {
  const all: [string, Fields][] = [];
  for (const path of paths) {
    const found = (await manifestsAt(path)).filter(
      ([file, { kind }]) => kind !== 'Kustomization' && !/kustomization\.ya?ml$/.test(file),
    );
    // To plan no change would hide a wrong path, or a kustomize that failed at the head of the pipe.
    if (found.length === 0)
      throw new Failure(`There is no object in ${nameOf(path)}. Choose another with -f.`);
    all.push(...(found as [string, Fields][]));
  }
  return all;
}

async function runPlanner(
  { planner, guard }: { planner: string; guard: string },
  gateway: Gateway,
  request: PlanRequest,
): Promise<Plan> {
  const child = fork(planner, {
    execArgv: ['--require', guard],
    env: { ...process.env, KUBECONFIG: gateway.reader, [GATEWAY_PORT_VARIABLE]: `${gateway.port}` },
    // What a controller prints must not end up in the plan.
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const strays = new Set<string>();
  const planned = new Promise<Plan>((resolve, reject) => {
    child.on('message', (message: PlanMessage) => {
      if ('isListening' in message) child.send(request);
      else if ('progress' in message)
        console.error(`${message.progress.done} of ${message.progress.total} passes`);
      else if ('stray' in message) strays.add(message.stray);
      else if ('plan' in message) resolve(message.plan);
      else reject(new Failure(message.error));
    });
    child.on('close', () => {
      const advice =
        strays.size > 0
          ? `It tried to ${[...strays].join(', ')} as it started. Do that in a pass instead.`
          : 'Correct any error above.';
      reject(new Failure(`The operator's code ended before the plan was made. ${advice}`));
    });
  });
  try {
    const made = await Promise.race([planned, gateway.failure, interruption()]);
    if (gateway.refused && made.problems.every(({ type }) => type !== 'unplanned'))
      strays.add(gateway.refused);
    return { ...made, problems: [...made.problems, ...[...strays].map(strayProblem)] };
  } finally {
    child.kill('SIGKILL');
  }
}

function strayProblem(what: string): PlanProblem {
  const message = `The operator tried to ${what} outside any pass. Do that in a pass, unless ctx.isPlan is true.`;
  return { type: 'unplanned', object: null, message, isNew: true };
}

function exitCodeOf({ changes, problems }: Plan): number {
  if (problems.some(({ isNew }) => isNew)) return EXIT.incomplete;
  if (changes.some(({ effects }) => effects.includes('destroys'))) return EXIT.destroys;
  return changes.length > 0 ? EXIT.changes : EXIT.unchanged;
}
