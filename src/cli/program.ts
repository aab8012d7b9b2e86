import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { PERMISSION_MODES } from '../config/backends';
import { isolation, type Isolation } from '../config/landing';
import { Refusal } from '../operations/refusal';
import { REASONING_EFFORTS } from '../org/operations/spawn';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { acp } from './acp';
import { ask } from './ask';
import { finish, wholeNumber } from './command';
import { addLandingCommands } from './landing';
import { mcpServer } from './mcp-server';
import { agentsText, call, callAndShow, requestsText, runsText, transcriptText } from './operations';
import { addEaCommands, addEventCommands } from './organisation';
import { printable, printJson, tell } from './output';
import { addPruneCommand } from './prune';
import { resume, run } from './run';
import { serve } from './serve';
import { EXIT } from './session';
import { addSlackCommands } from './slack';

const program = new Command('cadre')
  .description('Run a team of coding agents on this folder.')
  .version(version)
  .option('--cwd <folder>', 'the workspace folder (default: the current one)')
  .option('--json', 'print one JSON value on stdout')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text, write) => write(printable(text)) })
  .exitOverride();

const permission = (): Option =>
  new Option('--permission <mode>', 'what happens when no rule covers an action').choices(PERMISSION_MODES);

program
  .command('ask')
  .description('give the executive assistant a goal, and print its answer when all work is done')
  .argument('<text>')
  .option('--ea <name>', 'which executive assistant (default: the active one)')
  .option('--agent <backend>', 'the backend that the executive assistant runs on')
  .addOption(permission())
  .action((text: string, _options, command: Command) => finish(command, (flags) => ask(text, flags)));

program
  .command('run')
  .description('run a team to its end')
  .argument('<file>', 'a team file, YAML or JSON')
  .option('--goal <text>', 'what the team is for; a team with no tasks plans them from it')
  .option('--plan-only', 'print the plan as a team file, and run nothing')
  .addOption(permission())
  .action((file: string, _options, command: Command) => finish(command, (flags) => run(file, flags)));

program
  .command('resume')
  .description('go on with the newest run that was interrupted or cancelled, or with that run')
  .argument('[run]')
  .action((id: string | undefined) => finish(program, (flags) => resume(id, flags)));

program
  .command('runs')
  .description('list team runs, newest first')
  .action(() => finish(program, (flags) => callAndShow(flags, 'list_runs', {}, runsText)));

program
  .command('list')
  .description('list the workers')
  .action(() => finish(program, (flags) => callAndShow(flags, 'list_agents', {}, agentsText)));

program
  .command('spawn')
  .description('start a worker under the executive assistant')
  .argument('<name>')
  .argument('<task>')
  .option('--backend <backend>', "default: the executive assistant's")
  .option('--model <id>')
  .addOption(new Option('--reasoning-effort <effort>').choices(REASONING_EFFORTS))
  .option('--workdir <folder>')
  .addOption(new Option('--isolation <mode>', 'default: the setting landing.isolation').choices(isolation.options))
  .option('--command <line>', 'instead of a backend: an interactive program to run in a terminal')
  .option('--project <id>', 'an open project', wholeNumber)
  .action((name: string, task: string, options: SpawnOptions) => {
    const { reasoningEffort, project, ...rest } = options;
    const input = { name, task, reasoning_effort: reasoningEffort, project_id: project, ...rest };
    return finish(program, (flags) =>
      callAndShow(flags, 'spawn_agent', input, ({ backend }) => `Spawned "${name}" on ${backend}.`),
    );
  });

interface SpawnOptions {
  backend?: string;
  model?: string;
  reasoningEffort?: (typeof REASONING_EFFORTS)[number];
  workdir?: string;
  isolation?: Isolation;
  command?: string;
  project?: number;
}

program
  .command('send')
  .description('mail an agent; "ea" is the executive assistant')
  .argument('<name>')
  .argument('<text>')
  .action((name: string, text: string) =>
    finish(program, (flags) => callAndShow(flags, 'send_input', { name, text }, () => `Sent to "${name}".`)),
  );

program
  .command('kill')
  .description('end a worker and all under it')
  .argument('<name>')
  .action((name: string) =>
    finish(program, (flags) =>
      callAndShow(flags, 'kill_agent', { name }, ({ killed }) => `Killed ${killed.join(', ')}.`),
    ),
  );

program
  .command('logs')
  .description("print an agent's chat")
  .argument('[name]', 'an agent', 'ea')
  .option('-n, --entries <count>', 'how many of the newest entries', wholeNumber, 200)
  .action((name: string, { entries }: { entries: number }) =>
    finish(program, (flags) => callAndShow(flags, 'read_transcript', { name, limit: entries }, transcriptText)),
  );

program
  .command('approve')
  .description('answer a permission request, or list those that wait')
  .argument('[id]')
  .addOption(new Option('--always', 'allow the same from now on').conflicts('deny'))
  .option('--deny [reason]', 'refuse, and tell the agent why')
  .action((id: string | undefined, { always, deny }: { always?: true; deny?: string | true }) =>
    finish(program, (flags) => {
      if (id === undefined && (always ?? deny) !== undefined)
        throw new Refusal('Name the request first: cadre approve ID --always');
      if (id === undefined) return callAndShow(flags, 'list_requests', {}, requestsText);
      const answer = deny !== undefined ? 'deny' : always ? 'always' : 'once';
      const reason = typeof deny === 'string' ? deny : undefined;
      return callAndShow(
        flags,
        'answer_request',
        { id, answer, reason },
        ({ status }) => `Request ${id} is ${status}.`,
      );
    }),
  );

program
  .command('trust')
  .description("let this folder's .cadre/ loosen permissions, define backends and replace prompts")
  .option('--revoke', 'stop trusting it')
  .action(({ revoke }: { revoke?: true }) =>
    finish(program, (flags) =>
      callAndShow(flags, 'trust_folder', { trusted: !revoke }, () => `This folder is ${revoke ? 'not ' : ''}trusted.`),
    ),
  );

addEaCommands(program);
addEventCommands(program);
addLandingCommands(program);
addPruneCommand(program);
addSlackCommands(program);

program
  .command('call')
  .description('call any operation, and print its result as JSON')
  .argument('<operation>')
  .argument('[json]', 'its input', '{}')
  .action((operation: string, json: string) => finish(program, (flags) => call(operation, json, flags)));

program
  .command('serve')
  .description('hold the folder without a window, until stopped')
  .option('--detach', 'go on in the background, after this command and its terminal have ended')
  .addOption(new Option('--stop', 'stop the one that holds this folder').conflicts(['detach', 'permission']))
  .addOption(new Option('--detached').hideHelp())
  .addOption(permission())
  .action((_options, command: Command) => finish(command, serve));

program
  .command('acp')
  .description('be an ACP agent for another editor, on standard input and output')
  .option('--ea <name>', 'which executive assistant (default: the active one)')
  .option('--agent <backend>', 'instead, give each session an agent of its own on this backend, such as "builtin"')
  .addOption(
    new Option('--team <file>', 'instead, run this team with each prompt as its goal').conflicts(['ea', 'agent']),
  )
  .action((_options, command: Command) => finish(command, acp));

program
  .command('mcp-server')
  .description('serve the operations over MCP on standard input and output')
  .action(() => finish(program, mcpServer));

function report(error: unknown): void {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  const badInput = error instanceof Refusal || error instanceof CommanderError;
  const message = badInput ? error.message : redact(messageOf(error));
  process.exitCode = badInput ? EXIT.badInput : EXIT.failed;
  // Commander has printed its own complaint.
  if (!(error instanceof CommanderError)) tell(`Error: ${message}`);
  if (process.argv.includes('--json')) printJson({ success: false, error: message });
}

// A reader that has seen enough, such as `head`, closes the pipe.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
void program
  .parseAsync()
  .catch(report)
  .finally(() => process.stderr.write('', () => process.stdout.write('', () => process.exit())));
