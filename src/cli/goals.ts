import type { Command } from 'commander';
import { latestLines, placeText } from '../changes/queue/wording';
import type { QueueView } from '../changes/view';
import { Mirror } from '../controller/mirror';
import { needsIn, needsText } from '../controller/needs';
import { oneLine } from '../system/excerpt';
import { decodeForDisplay } from '../system/text';
import { finish } from './command';
import { followGoal } from './follow-goal';
import { goalsText, goalText } from './goal-text';
import { callAndShow } from './operations';
import { print, printJson, tell } from './output';
import { canPrompt, promptForRequests } from './prompt';
import { EXIT, withController, type Flags } from './session';

const SHOWN_LINES = 10;

export function addGoalCommands(program: Command): void {
  program
    .command('status')
    .description("list the goals with their branches and costs, and what needs you; or show one goal's result")
    .argument('[goal]', 'the goal to show')
    .option('--all', 'list all finished goals, and not only the last ten')
    .action((goal: string | undefined, { all }: { all?: true }) =>
      finish(program, (flags) =>
        goal === undefined
          ? status(all, flags)
          : callAndShow(flags, 'get_goal', { goal }, (result) => goalText(result, { withSummary: true })),
      ),
    );
  program
    .command('diff')
    .description('print a unified diff of a goal or a change')
    .argument('<name>', 'a goal, a change, or the name of its author or task')
    .action((name: string) => finish(program, (flags) => diff(name, flags)));
  program
    .command('pr')
    .description("push a goal's verified branch and open its pull request, or update the one that is open")
    .argument('<goal>', "the goal's id")
    .option('--with-my-commits', 'also push commits that the goal did not make, without asking')
    .action((goal: string, { withMyCommits }: { withMyCommits?: true }) =>
      finish(program, (flags) => pullRequest(goal, withMyCommits, flags)),
    );
}

function pullRequest(goal: string, withMyCommits: boolean | undefined, flags: Flags): Promise<number> {
  return withController(flags, { command: 'pr', isBrief: true }, async (client) => {
    // The prompt is set up first, because the call may ask a question at once.
    const prompting = canPrompt() ? promptForRequests(client) : undefined;
    try {
      const { id } = await client.call('create_pull_request', { goal, with_my_commits: withMyCommits });
      return await followGoal(client, id, flags, { isAttended: true });
    } finally {
      prompting?.dispose();
    }
  });
}

function status(all: boolean | undefined, flags: Flags): Promise<number> {
  return withController(flags, undefined, async (client) => {
    // This comes first, because it notices a goal that the user has merged by hand.
    const { goals } = await client.call('list_goals', { all });
    const mirror = new Mirror();
    const watching = client.subscribe('org', { since: Date.now() }, (message) => mirror.apply(message));
    // The host answers in order, so the snapshot has come by then.
    await client.call('list_requests', {});
    watching.dispose();
    const needs = needsIn(mirror).map(({ kind, subject, summary, detail, goal }) => ({
      kind,
      subject,
      summary,
      detail,
      goal,
    }));
    const lines = needs.map(({ subject, summary }) => `  ${oneLine(subject, 60)}: ${summary}`);
    const queue = mirror.overview?.queue;
    if (flags.json) printJson({ goals, needs, queue });
    else
      print(
        [
          goalsText({ goals }),
          ...(queue ? ['', ...queueLines(queue)] : []),
          ...(needs.length > 0 ? ['', `${needsText(needs)}:`, ...lines] : []),
        ].join('\n'),
      );
    return EXIT.success;
  });
}

function queueLines(queue: QueueView): string[] {
  const { running, waiting, command } = queue;
  const places = [...running, ...waiting].map((id) => `  ${id}: ${placeText(queue, id) ?? ''}`);
  const listed = places.length > 0 ? ['In the merge queue:', ...places] : [];
  if (!command) return listed;
  const seconds = Math.round((Date.now() - command.startedAt) / 1000);
  return [
    ...listed,
    `Running for ${seconds} s ("cadre land --cancel" ends it): ${oneLine(command.line, 200)}`,
    ...latestLines(queue, SHOWN_LINES).map((line) => `  ${line}`),
  ];
}

function diff(name: string, flags: Flags): Promise<number> {
  return withController(flags, undefined, async (client) => {
    const { base64, problems } = await client.call('get_diff', { name });
    const patch = Buffer.from(base64, 'base64');
    if (flags.json) printJson({ diff: decodeForDisplay(patch), problems });
    else if (process.stdout.isTTY) print(decodeForDisplay(patch).trimEnd());
    // The patch is written byte for byte, so that `git apply` accepts it.
    else process.stdout.write(patch);
    for (const problem of problems) tell(`Warning: ${problem}`);
    return EXIT.success;
  });
}
