// The commands for an operator's own project.
import type { Command } from 'commander';
import { OPERATOR_BUNDLE, OPERATOR_ENTRY, bundleOperator } from '../../toolkit/bundle/bundle.js';
import { namespaceName, repeated } from '../plugin/arguments.js';
import { type Format, serialize } from '../plugin/output.js';
import { type ConnectionOptions, Session } from '../plugin/session.js';
import { plain } from '../plugin/terminal.js';
import { type CheckOptions, check } from './check/check.js';
import { develop } from './dev.js';
import { drawExplanation } from './explain/draw.js';
import { explain } from './explain/explain.js';
import { type Names, initProject } from './init.js';
import { drawPlan } from './plan/draw.js';
import { type PlanOptions, plan } from './plan/plan.js';

export function addProjectCommands(program: Command, packageRoot: string): void {
  // The program's own options choose a cluster, and most of these commands touch none of the user's.
  const command = (name: string, showGlobalOptions = false): Command =>
    program.command(name).helpGroup('Operator commands:').configureHelp({ showGlobalOptions });
  const clusterCommand = (name: string): Command =>
    command(name, true).option(
      '--operator-namespace <name>',
      "the operator's own namespace (default: found by a search)",
      namespaceName,
    );
  const globals = (): ConnectionOptions & { output: Format } => program.opts();

  command('init')
    .description("start an operator's project: a kind, its controller, tests and an install")
    .argument('<folder>', 'a new or empty folder')
    .requiredOption('--group <domain>', 'the API group, such as platform.example.com')
    .requiredOption('--kind <Kind>', 'the kind, such as BackupPolicy')
    .action((folder: string, names: Names) => {
      const resource = initProject(packageRoot, folder, names);
      console.log(
        `Wrote an operator for ${resource} to ${plain(folder)}. In that folder, run: npm install && npm test`,
      );
    });

  command('dev')
    .description("run this project's operator on a throwaway cluster, and restart it on a change")
    .action(develop);

  command('bundle')
    .description('make an operator one file that needs only Node')
    .argument('[entry]', "the file that calls the operator's run()", OPERATOR_ENTRY)
    .option('--outfile <file>', 'where to write it', OPERATOR_BUNDLE)
    .action((entry: string, { outfile }: { outfile: string }) => bundleOperator(entry, outfile));

  command('check')
    .description("fail if this project's CRDs would break the objects or the clients of released ones")
    .requiredOption('--against <folder>', 'the released CRDs, such as an earlier dist/install')
    .option('--crds <folder>', "the project's own (default: synthesize them)")
    .option('--allow <where>', 'accept the change at this place; repeatable', repeated)
    .action(async (options: CheckOptions) => void (process.exitCode = (await check(options)) ? 0 : 1));

  clusterCommand('plan')
    .description("show what this project's operator would write to a cluster, and write nothing")
    .argument('[flags...]', 'after "--", flags for the operator beyond those of its install')
    .option(
      '-f, --filename <path>',
      'plan as if this file or folder had been applied; - for standard input; repeatable',
      repeated,
    )
    .option('--entry <file>', "the file that calls the operator's run()", OPERATOR_ENTRY)
    .addHelpText(
      'after',
      '\nExit codes: 0 no change, 2 changes, 3 a change destroys data, 1 an error or not complete.',
    )
    .action(async (flags: string[], options: PlanOptions) => {
      const { namespace, output } = globals();
      const report = await plan(Session.open(globals()), { ...options, namespace }, flags);
      process.exitCode = report.exitCode;
      console.log(output ? serialize(report, output) : drawPlan(report));
    });

  clusterCommand('explain')
    .description("show an object's conditions, children, reads and latest passes")
    .argument('<KIND/NAME...>', 'the object, such as website/shop')
    .action(async (words: string[], options: { operatorNamespace?: string }) => {
      const { timeout, output } = globals();
      const explained = await explain(Session.open(globals()), words, { ...options, timeout });
      console.log(output ? serialize(explained, output) : drawExplanation(explained));
    });
}
