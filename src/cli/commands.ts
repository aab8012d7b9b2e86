import { Command, Option } from 'commander';
import { version } from '../../package.json';
import { addAgentCommands } from './agents';
import { addAskCommand } from './ask';
import { addBackendCommands } from './backends';
import { finish, permission } from './command';
import { addDoctorCommand } from './doctor';
import { addEaCommands } from './eas';
import { addEventCommands } from './events';
import { addAttemptCommands } from './attempts';
import { addGoalCommands } from './goals';
import { addInitCommand } from './init';
import { addLandingCommands } from './landing';
import { addMcpCommands } from './mcp';
import { mcpServer } from './mcp-server';
import { call, callAndShow } from './operations';
import { printable } from './output';
import { addPermissionCommands } from './permissions';
import { addPruneCommand } from './prune';
import { resume, run, runsText } from './run';
import { addRunnerCommand } from './runner';
import { serve } from './serve';
import { addSlackCommands } from './slack';
import { OR_STANDARD_INPUT, textOf } from './standard-input';

/** Builds the whole command line. Each instance can parse only once. */
export function createProgram(): Command {
  const program = new Command('cadre')
    .description('Run a team of coding agents on this folder.')
    .version(version)
    .option('--cwd <folder>', 'the workspace folder (default: the current one)')
    .option('--json', 'print one JSON value on stdout')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(printable(text)) })
    .exitOverride();

  addInitCommand(program);
  addAskCommand(program);
  program
    .command('run')
    .description('run a team to its end')
    .argument('<file>', 'a team file, YAML or JSON')
    .option('--goal <text>', 'what the team should achieve; if it has no tasks, its coordinator plans them from this')
    .option('--plan-only', 'print the plan as a team file, and run nothing')
    .addOption(permission())
    .action((file: string, _options, command: Command) => finish(command, (flags) => run(file, flags)));

  program
    .command('resume')
    .description('go on with a run or a goal that was interrupted, was cancelled or has failed')
    .argument(
      '[id]',
      'a run or a goal (default: the newest unfinished run, or else the interrupted agents, or else the newest stuck goal)',
    )
    .action((id: string | undefined) => finish(program, (flags) => resume(id, flags)));

  program
    .command('runs')
    .description('list team runs, newest first')
    .action(() => finish(program, (flags) => callAndShow(flags, 'list_runs', {}, runsText)));

  addAgentCommands(program);
  addPermissionCommands(program);
  addDoctorCommand(program);
  addBackendCommands(program);
  addMcpCommands(program);
  addEaCommands(program);
  addEventCommands(program);
  addGoalCommands(program);
  addLandingCommands(program);
  addAttemptCommands(program);
  addPruneCommand(program);
  addSlackCommands(program);
  addRunnerCommand(program);

  program
    .command('call')
    .description('call any operation, and print its result as JSON')
    .argument('<operation>', 'its name, such as list_agents')
    .argument('[json]', `its input; ${OR_STANDARD_INPUT}`, '{}')
    .action((operation: string, json: string) =>
      finish(program, async (flags) => call(operation, await textOf(json), flags)),
    );

  program
    .command('serve')
    .description("run this folder's agents and schedules without a window, until you stop it")
    .option('--detach', 'keep running in the background after this command and its terminal have ended')
    .addOption(
      new Option('--stop', 'stop the "cadre serve" or the background controller of this folder').conflicts([
        'detach',
        'permission',
      ]),
    )
    .addOption(new Option('--detached').hideHelp())
    .addOption(permission())
    .action((_options, command: Command) => finish(command, serve));

  program
    .command('acp')
    .description('act as an ACP agent for another editor, on standard input and output')
    .option('--ea <name>', 'which executive assistant (default: the active one)')
    .option('--agent <backend>', 'give each session an agent of its own on this backend, such as "builtin"')
    .addOption(
      new Option('--team <file>', 'run this team for each prompt, with the prompt as its goal').conflicts([
        'ea',
        'agent',
      ]),
    )
    .action(async (_options, command: Command) => finish(command, (await import('./acp')).acp));

  program
    .command('mcp-server')
    .description(
      "serve Cadre's operations as MCP tools on standard input and output, with the rights of the active executive assistant",
    )
    .action(() => finish(program, mcpServer));

  return program;
}
