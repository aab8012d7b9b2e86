import { isDeepStrictEqual } from 'node:util';
import type { Changes } from '../changes/changes';
import { awaitsChoice, hasLost } from '../changes/opinions/state';
import { allFlags, branchOf, type Change } from '../changes/state';
import type { Task } from '../tasks/task';
import { warnOnce } from './attempts';
import type { TaskLanding } from './events';
import type { Run } from './run';

interface RunList {
  has(id: string): boolean;
  /** Only if it is in memory, which an active run is. */
  loadedRun(id: string): Run | undefined;
  open(id: string): Promise<Run>;
}

/** Keeps runs told of what becomes of their tasks' changes, also after they have ended. */
export function followChanges(changes: Changes, runs: RunList, onError: (error: unknown) => void): void {
  function tell({ run: id }: Change, record: (run: Run) => Promise<void>): void {
    if (id === undefined || !runs.has(id)) return;
    const loaded = runs.loadedRun(id);
    (loaded ? record(loaded) : runs.open(id).then(record)).catch(onError);
  }

  changes.onChange.on((change) =>
    tell(change, async ({ ledger }) => {
      const { task = '' } = change;
      // If several agents tried the task, only the chosen attempt counts as its result.
      if (awaitsChoice(change) || hasLost(change)) return;
      const known = ledger.state.tasks.get(task)?.landing;
      const landing = landingOf(change);
      const isSuperseded =
        known !== undefined && known.change !== change.id && change.status !== 'working' && !change.choice;
      if (!isSuperseded && !isDeepStrictEqual(known, landing)) await ledger.record({ kind: 'landing', task, landing });
    }),
  );
  changes.onNotice.on(({ change, text }) => tell(change, ({ ledger }) => warnOnce(ledger, text)));
}

/** A team's task that no attempt is under way for. Sending its change back takes the task up again, with all its retries. */
export async function endedTask(runs: RunList, change: Change): Promise<Task> {
  const { run = '', task = '', byCommand: isCommand = false } = change;
  const opened = runs.has(run) ? await runs.open(run) : undefined;
  const retriesLeft = opened?.state.tasks.get(task)?.task.maxRetries ?? 0;
  return {
    change,
    team: opened?.teamOf(task),
    state: { isSupervised: true, retriesLeft, isCommand, hasChange: true },
    sendBack: async ({ prepare }) => (await runs.open(run)).revise(task, prepare),
    finish: () => Promise.resolve(),
  };
}

function landingOf(change: Change): TaskLanding {
  const { id, ref, status, verified, commit, isCutOff } = change;
  return {
    ...{ change: id, branch: branchOf(change), ref, status, verified, commit },
    reason: status === 'blocked' || isCutOff ? change.reason : undefined,
    flags: allFlags(change),
    ...(change.oldTests && { changedTests: true }),
    ...(isCutOff && { held: change.reason }),
  };
}
