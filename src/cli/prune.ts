import type { Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import { finish, wholeNumber } from './command';
import { goalNamed } from './follow-goal';
import { print, printJson } from './output';
import { EXIT, withController, type Flags } from './session';

interface Options {
  days: number;
  dryRun?: true;
}

export function addPruneCommand(program: Command): void {
  program
    .command('prune')
    .description('delete old runs, and the chats and snapshots of finished goals, and show what takes the space')
    .argument('[name]', 'prune only this run or goal, whatever its age')
    .option('--days <count>', 'prune what ended at least this many days ago', wholeNumber, 30)
    .option('--dry-run', 'say what would be deleted, and delete nothing')
    .action((name: string | undefined, options: Options) => finish(program, (flags) => prune(name, options, flags)));
}

function prune(name: string | undefined, { days, dryRun }: Options, flags: Flags): Promise<number> {
  return withController(flags, undefined, async (client) => {
    const terms = { older_than_days: days, dry_run: dryRun };
    const named = name === undefined ? undefined : await goalNamed(client, name);
    // The id of a run that an agent started also finds that agent's goal, which is not what was named.
    const isGoal = named?.run === undefined && named?.id === name?.split('/').at(-1);
    const goal = isGoal ? named?.id : undefined;
    const runs =
      goal === undefined
        ? await client.call('prune_runs', { ...terms, run_id: named?.run ?? name })
        : { pruned: [], kept: [] };
    // When a run is named, the age is set so high that no goal matches, and only the run's snapshots are deleted.
    const isForRun = name !== undefined && goal === undefined;
    const { usage, ...goals } = await client.call('prune_goals', {
      ...terms,
      goal,
      ...(isForRun && { older_than_days: Number.MAX_SAFE_INTEGER }),
    });
    if (flags.json) printJson({ ...runs, goals, usage });
    else print([prunedText(runs, goals, dryRun ? 'Would delete' : 'Deleted'), ...usageLines(usage)].join('\n'));
    return EXIT.success;
  });
}

function prunedText(runs: OutputOf<'prune_runs'>, goals: Omit<OutputOf<'prune_goals'>, 'usage'>, verb: string): string {
  const lines = [
    ...runs.pruned.map((id) => `${verb} ${id}.`),
    ...goals.pruned.map((id) => `${verb} the chats and snapshots of ${id}.`),
    ...runs.kept.map(({ run_id, reason }) => `Kept ${run_id}: ${reason}.`),
    ...goals.kept.map(({ goal, reason }) => `Kept ${goal}: ${reason}.`),
  ];
  return lines.join('\n') || 'No finished run or goal is that old.';
}

function usageLines(usage: OutputOf<'prune_goals'>['usage']): string[] {
  const lines = usage.flatMap(({ what, bytes }) =>
    bytes === 0 ? [] : `${(bytes / 1e6).toFixed(1).padStart(10)} MB  ${what}`,
  );
  return lines.length > 0 ? ['', 'On disk now:', ...lines] : [];
}
