import type { Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import { finish, wholeNumber } from './command';
import { callAndShow } from './operations';

export function addPruneCommand(program: Command): void {
  program
    .command('prune')
    .description("delete old runs, with their results and their members' chats")
    .argument('[run]', 'only this one, whatever its age')
    .option('--days <count>', 'those that ended at least this many days ago', wholeNumber, 30)
    .option('--dry-run', 'only say which would go')
    .action((run: string | undefined, { days, dryRun }: { days: number; dryRun?: true }) =>
      finish(program, (flags) =>
        callAndShow(flags, 'prune_runs', { run_id: run, older_than_days: days, dry_run: dryRun }, (result) =>
          prunedText(result, dryRun ? 'Would delete' : 'Deleted'),
        ),
      ),
    );
}

function prunedText({ pruned, kept }: OutputOf<'prune_runs'>, verb: string): string {
  const lines = [
    ...pruned.map((id) => `${verb} ${id}.`),
    ...kept.map(({ run_id, reason }) => `Kept ${run_id}: ${reason}.`),
  ];
  return lines.join('\n') || 'No finished run is that old.';
}
