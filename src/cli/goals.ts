import type { Command } from 'commander';
import { decodeForDisplay } from '../system/text';
import { finish } from './command';
import { goalsText, goalText } from './goal-text';
import { callAndShow } from './operations';
import { print, printJson, tell } from './output';
import { EXIT, withController, type Flags } from './session';

export function addGoalCommands(program: Command): void {
  program
    .command('status')
    .description('list the goals with their branches, what is at work, what needs you and the cost; or show one')
    .argument('[goal]')
    .option('--all', 'also the older goals that are over')
    .action((goal: string | undefined, { all }: { all?: true }) =>
      finish(program, (flags) =>
        goal === undefined
          ? callAndShow(flags, 'list_goals', { all }, goalsText)
          : callAndShow(flags, 'get_goal', { goal }, (result) => goalText(result, { withSummary: true })),
      ),
    );
  program
    .command('diff')
    .description('print a unified diff of a goal or a change')
    .argument('<name>', 'a goal, a change, or the name of its author or task')
    .action((name: string) => finish(program, (flags) => diff(name, flags)));
}

function diff(name: string, flags: Flags): Promise<number> {
  return withController(flags, undefined, async (client) => {
    const { base64, problems } = await client.call('get_diff', { name });
    const patch = Buffer.from(base64, 'base64');
    if (flags.json) printJson({ diff: decodeForDisplay(patch), problems });
    else if (process.stdout.isTTY) print(decodeForDisplay(patch).trimEnd());
    // Byte for byte, so that `git apply` takes it.
    else process.stdout.write(patch);
    for (const problem of problems) tell(`Warning: ${problem}`);
    return EXIT.success;
  });
}
