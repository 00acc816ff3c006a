// What an operator's `run` does in the bundle that `plan` makes. No other bundle has any of this folder.
import { once } from 'node:events';
import { Client } from '../client/client.js';
import { SetupError, messageOf } from '../client/errors.js';
import { accessFromFiles } from '../client/kubeconfig.js';
import { type HttpRequest, KeepAliveTransport } from '../client/transport.js';
import { expanded } from '../define/access.js';
import {
  type Controller,
  type ObjectOptions,
  isAdmission,
  namedKindsOf,
  optionsOf,
} from '../define/controller.js';
import { type OperatorDefinition, enabledControllers, settingsOf } from '../define/operator.js';
import { kinds } from '../kinds/built-in.js';
import { idOf } from '../kinds/kind.js';
import { childPolicyOf, parseArguments } from '../process/flags.js';
import { Rehearsal, assumptionsAbout } from '../simulation/rehearsal.js';
import { createLogger } from '../telemetry/logger.js';
import { RecentSecrets } from '../telemetry/secrets.js';
import { changesIn } from './changes.js';
import { differingCrds } from './crds.js';
import { DryRun } from './dry-run.js';
import { AUTHOR, applyFiles } from './files.js';
import { installOf, isDeploymentOf } from './install.js';
import { maskForNamespaces } from './masks.js';
import { notesOn } from './notes.js';
import { Passes } from './passes.js';
import { problemsOf } from './problems.js';
import { PLANNER, type Plan, type PlanMessage, type PlanProblem, type PlanRequest } from './protocol.js';
import { settingsFor } from './settings.js';

const send = (message: PlanMessage): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, resolve));

/** For what is said outside any pass. It learns the settings once the plan has found them. */
let secrets = new RecentSecrets([]);

export async function runOperator(operator: OperatorDefinition): Promise<never> {
  void send({ isListening: true });
  const [request] = (await once(process, 'message')) as [PlanRequest];
  // As in the operator's own process, a stray failure ends nothing.
  for (const event of ['unhandledRejection', 'uncaughtException']) process.on(event, () => undefined);
  await send(
    await plan(operator, request).then(
      (plan) => ({ plan }),
      (error) => ({ error: secrets.mask(messageOf(error)) }),
    ),
  );
  process.exit(0);
}

async function plan(operator: OperatorDefinition, request: PlanRequest): Promise<Plan> {
  const { name } = operator;
  const { namespace } = request;
  const client = connect(request.kubeconfig);
  const install = await installOf(name, client, request);
  const flags = parseArguments(operator, ['', '', ...install.args, ...request.flags]);
  const served = flags.namespace;
  const checkServed = (each: string | undefined): void => {
    if (each && served.length > 0 && !served.includes(each))
      throw new SetupError(
        `The operator does not serve the namespace ${each}. It serves ${served.join(', ')}.`,
      );
  };
  checkServed(namespace);

  const controllers = enabledControllers(operator, flags.enable ?? []).filter((each) => !isAdmission(each));
  const found = await settingsFor(settingsOf(controllers), flags, install, client);
  const heading = { operator: name, flagsFrom: install.source };
  if ('lacking' in found) {
    const problems = found.lacking.map((message): PlanProblem => ({
      type: 'unplanned',
      object: null,
      message,
      isNew: true,
    }));
    return { ...heading, objects: 0, changes: [], problems, notes: install.notes };
  }
  secrets = new RecentSecrets(found.concealed);

  const crds = await differingCrds(client, operator, controllers);
  const passes = new Passes((stray) => void send({ stray: secrets.mask(stray) }));
  const server = new DryRun(client, {
    ...assumptionsAbout(name, controllers),
    crds,
    listedNamespace: controllers.some(listsOtherNamespaces) ? undefined : namespace,
    beforeWrite: passes.checkWrite,
    onDoubt: ({ message }) =>
      passes.noteUnknown(`A dry run cannot try its second write to an object: ${message}`),
  });
  const files = request.files.filter(([, manifest]) => !isDeploymentOf(name, manifest));
  const applied = await applyFiles(server, controllers.flatMap(namedKindsOf), { ...request, files });
  const isInstall = files.length < request.files.length;
  if (files.length > 0 && applied.length === 0 && !isInstall)
    throw new SetupError(`The files have no object of a kind that ${name} uses. Check -f.`);
  for (const entry of applied) if (entry.kind.hasConditions) checkServed(entry.name.namespace);

  const rehearsal = new Rehearsal(controllers, server, {
    name,
    namespaces: served,
    settings: found.settings,
    secrets,
    policy: childPolicyOf(flags),
    log: createLogger(
      request.flags.some((flag) => flag.startsWith('--log-level')) ? flags.logLevel : 'silent',
    ),
    isPlan: true,
    onPass: passes.onPass,
  });
  const problem = await rehearsal.open();
  if (problem) throw new SetupError(problem.replace(/ (Trying again|Waiting for it)\.$/, ''));
  await passes.runAll(rehearsal, { namespace, concurrency: flags.maxConcurrentReconciles }, reportProgress);

  if (namespace && passes.subjects.size === 0) await checkNamespace(client, namespace);

  const written = [...server.entries.values()].filter(
    ({ original, current }) => original && original !== current,
  );
  const readsSecrets = controllers.flatMap(namedKindsOf).some((kind) => idOf(kind) === idOf(kinds.Secret));
  const mask = await maskForNamespaces(
    client,
    new Set(readsSecrets ? written.map(({ name }) => name.namespace) : []),
  );
  const ofSettings = secrets.startFor();
  const changes = changesIn(server, passes.authors, mask, ofSettings);
  return {
    ...heading,
    objects: passes.subjects.size,
    changes,
    problems: problemsOf(passes.subjects.values(), changes).map((problem) => ({
      ...problem,
      message: ofSettings.mask(problem.message),
    })),
    notes: [...install.notes, ...notesOn({ crds, server, rehearsal, changes })],
  };
}

/** To plan no change would hide a misspelt name. */
async function checkNamespace(client: Client, name: string): Promise<void> {
  const exists = await client.get(kinds.Namespace, { namespace: '', name }).catch(() => 'perhaps');
  if (!exists) throw new SetupError(`There is no namespace ${name}. Choose another with -n.`);
}

function connect(kubeconfig: string): Client {
  const transport = new KeepAliveTransport(accessFromFiles([kubeconfig]), PLANNER);
  // As in kubectl, a misspelt field in a file is an error.
  const strict = (request: HttpRequest): HttpRequest =>
    request.path.endsWith(`fieldManager=${AUTHOR}`)
      ? { ...request, path: `${request.path}&fieldValidation=Strict` }
      : request;
  return new Client(
    {
      server: transport.server,
      refreshCredentials: () => undefined,
      send: (request) => transport.send(strict(request)),
    },
    { fieldManager: PLANNER, timeoutMs: 60_000 },
  );
}

/** What a pass reads by name comes from the API server, wherever it is. */
function listsOtherNamespaces(controller: Controller): boolean {
  const { selects = [], patches = [] } = optionsOf(controller) as ObjectOptions;
  return (
    controller.kind.scope === 'Cluster' ||
    expanded<unknown>([...selects, ...patches]).some(({ allNamespaces }) => allNamespaces)
  );
}

let reportedAt = performance.now();

function reportProgress(done: number, total: number): void {
  if (done % 500 !== 0 && performance.now() - reportedAt < 2000) return;
  reportedAt = performance.now();
  void send({ progress: { done, total } });
}
