import { Option, type Command } from 'commander';
import { entryText } from '../chat/entry-text';
import { isolation, type Isolation } from '../config/landing';
import { runOn, type RunOn } from '../config/remote';
import type { OutputOf } from '../controller/catalogue';
import { REASONING_EFFORTS } from '../ea/operations/spawn';
import { oneLine } from '../system/excerpt';
import { bestOf, finish, judge, permission, wholeNumber } from './command';
import { callAndShow } from './operations';
import { table } from './output';
import { send } from './send';
import { OR_STANDARD_INPUT, textOf } from './standard-input';

interface SpawnOptions {
  backend?: string;
  model?: string;
  reasoningEffort?: (typeof REASONING_EFFORTS)[number];
  workdir?: string;
  isolation?: Isolation;
  runOn?: RunOn;
  command?: string;
  project?: number;
  bestOf?: string[];
  judge?: string;
}

export function addAgentCommands(program: Command): void {
  program
    .command('list')
    .description('list the workers')
    .action(() => finish(program, (flags) => callAndShow(flags, 'list_agents', {}, agentsText)));

  program
    .command('spawn')
    .description('start a worker under the executive assistant')
    .argument('<name>', 'a name for the worker')
    .argument('<task>', `what it should do; ${OR_STANDARD_INPUT}`)
    .option('--backend <backend>', "the agent to run, such as claude (default: the executive assistant's)")
    .option('--model <id>', 'its model, as that agent names it')
    .addOption(new Option('--reasoning-effort <effort>', 'how much its model reasons').choices(REASONING_EFFORTS))
    .option('--workdir <folder>', 'where it works (default: the setting agent.workdir)')
    .addOption(
      new Option('--isolation <mode>', 'whether it gets a worktree (default: the setting landing.isolation)').choices(
        isolation.options,
      ),
    )
    .addOption(
      new Option('--run-on <place>', 'whether it runs here or on a runner (default: the setting agent.runOn)').choices(
        runOn.options,
      ),
    )
    .option('--command <line>', 'run this interactive program in a terminal, in place of a backend')
    .option('--project <id>', 'the open project that it belongs to', wholeNumber)
    .addOption(bestOf('the task'))
    .addOption(judge())
    .action(async (name: string, task: string, options: SpawnOptions) => {
      const {
        reasoningEffort: reasoning_effort,
        project: project_id,
        bestOf: best_of,
        runOn: run_on,
        ...rest
      } = options;
      const input = { name, task: await textOf(task), reasoning_effort, project_id, best_of, run_on, ...rest };
      return finish(program, (flags) =>
        callAndShow(flags, 'spawn_agent', input, ({ agent_name, backend, estimate = '' }) =>
          `Spawned "${agent_name}" on ${backend}. ${estimate}`.trim(),
        ),
      );
    });

  program
    .command('send')
    .description('send an agent a message; if no other Cadre process is running, also wait for the result')
    .argument('<name>', 'a worker, or "ea" for the executive assistant of your latest goal')
    .argument('<text>', `the message; ${OR_STANDARD_INPUT}`)
    .option('--steer', "add the message to the agent's current turn, if the agent supports that")
    .addOption(permission())
    .action((name: string, text: string, _options, command: Command) =>
      finish(command, async (flags) => send(name, await textOf(text), flags)),
    );
  program
    .command('kill')
    .description('end a worker and all the workers under it')
    .argument('<name>', 'the worker')
    .action((name: string) =>
      finish(program, (flags) =>
        callAndShow(flags, 'kill_agent', { name }, ({ killed }) => `Killed ${killed.join(', ')}.`),
      ),
    );

  program
    .command('logs')
    .description("print an agent's chat")
    .argument('[name]', 'an agent', 'ea')
    .option('-n, --entries <count>', 'how many of the newest entries to print', wholeNumber, 200)
    .action((name: string, { entries }: { entries: number }) =>
      finish(program, (flags) => callAndShow(flags, 'read_transcript', { name, limit: entries }, transcriptText)),
    );
}

function agentsText({ agents }: OutputOf<'list_agents'>): string {
  if (agents.length === 0) return 'No workers.';
  const depths = new Map<string | null, number>();
  const rows = agents.map(({ id, parent, backend, health, status, task, problem }) => {
    const depth = (depths.get(parent) ?? -1) + 1;
    depths.set(id, depth);
    return ['  '.repeat(depth) + id, backend ?? '', health, oneLine(problem ?? (status || task), 70)];
  });
  return table([['NAME', 'BACKEND', 'HEALTH', 'DOING'], ...rows]);
}

function transcriptText({ entries }: OutputOf<'read_transcript'>): string {
  return entries.map(({ entry }) => entryText(entry)).join('\n') || 'Nothing yet.';
}
