// What `run` does: it puts an operator together from its flags, and runs it until a signal.
import { SetupError, messageOf } from '../client/errors.js';
import { type ClusterAccess, operatorAccess } from '../client/kubeconfig.js';
import { KeepAliveTransport, type Transport } from '../client/transport.js';
import type { OperatorDefinition } from '../define/operator.js';
import { errorFields, loggable } from '../telemetry/loggable.js';
import { createLogger, logException } from '../telemetry/logger.js';
import { RecentSecrets } from '../telemetry/secrets.js';
import { parseFlags } from './flags.js';
import { Manager } from './manager.js';

export async function runOperator(
  operator: OperatorDefinition,
  connect = (access: ClusterAccess): Transport =>
    new KeepAliveTransport(access, `${operator.name}/${operator.version}`),
): Promise<never> {
  const flags = parseFlags(operator, process.argv);
  const log = createLogger(flags.logLevel);
  const secrets = new RecentSecrets(flags.concealed);
  const { mask } = secrets;
  try {
    const access = operatorAccess(process.env);
    const manager = new Manager(operator, flags, connect(access), access.namespace, log, secrets);
    // A controller's timer or stray promise runs apart from any pass, so its failure must not end those of all objects.
    process.on('unhandledRejection', (error) =>
      logException(log, 'Nothing awaited this failure', error, mask),
    );
    process.on('uncaughtException', (error) =>
      logException(log, 'Nothing caught this exception', error, mask),
    );
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => manager.stop());
    log.info({ version: operator.version, server: access.server, enabled: flags.enable }, 'Starting');
    await manager.run();
    log.info('Stopped');
  } catch (error) {
    log.fatal(
      error instanceof SetupError ? {} : { err: loggable(errorFields(error), mask) },
      '%s',
      mask(messageOf(error)),
    );
    process.exit(1);
  }
  // An explicit exit, since a request to a server that has gone silent would keep the process alive.
  process.exit(0);
}
