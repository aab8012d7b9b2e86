import type { Command } from 'commander';
import { finish, permission } from './command';
import { followGoal, watchGoal } from './follow-goal';
import { attemptLines } from './opinion-text';
import { callAndShow } from './operations';
import { tell } from './output';
import { reportInterrupted, interruption, withController, type Flags } from './session';

export function addAttemptCommands(program: Command): void {
  program
    .command('attempts')
    .description('list the attempts that several agents have made at one task, and say which was chosen and why')
    .argument('<name>', 'a goal, or one of the attempts')
    .action((name: string) =>
      finish(program, (flags) =>
        callAndShow(flags, 'list_attempts', { name }, ({ attempts }) => attemptLines(attempts).join('\n')),
      ),
    );
  program
    .command('pick')
    .description('use another attempt at a task in place of the one that was chosen')
    .argument('<change>', "the id of the attempt's change")
    .addOption(permission())
    .action((change: string, _options, command: Command) => finish(command, (flags) => pick(change, flags)));
}

function pick(name: string, flags: Flags): Promise<number> {
  const interrupted = interruption();
  return withController(flags, { command: 'pick', isBrief: true }, async (client) => {
    const { goal } = (await client.call('get_change', { change: name })).change;
    const watching = goal === undefined ? undefined : watchGoal(client, await client.call('get_goal', { goal }));
    const picked = await Promise.race([client.call('pick_attempt', { change: name }), interrupted]).finally(() =>
      watching?.dispose(),
    );
    if (typeof picked === 'string') return reportInterrupted(flags);
    tell(`Picked ${picked.id}.`);
    return followGoal(client, picked.goal, flags, { fields: { picked: picked.id } });
  });
}
