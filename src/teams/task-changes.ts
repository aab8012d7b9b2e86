import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../changes/state';
import type { TaskDesk } from '../org/landings';
import type { Org } from '../org/org';
import { landingOf, warnOnce } from './isolated-task';
import type { Run } from './run';
import { isOpen } from './state';

interface RunList {
  has(id: string): boolean;
  /** Only if it is in memory, which an active run is. */
  loadedRun(id: string): Run | undefined;
  open(id: string): Promise<Run>;
}

/** Keeps runs told of what becomes of their tasks' changes, also after they have ended, and takes changes back to them. */
export function linkChanges(org: Org, runs: RunList): TaskDesk {
  function tell({ run: id }: Change, record: (run: Run) => Promise<void>): void {
    if (id === undefined || !runs.has(id)) return;
    const loaded = runs.loadedRun(id);
    (loaded ? record(loaded) : runs.open(id).then(record)).catch((error: unknown) => org.services.onError(error));
  }

  org.changes.onChange.on((change) =>
    tell(change, async ({ ledger }) => {
      const { task = '' } = change;
      const known = ledger.state.tasks.get(task)?.landing;
      const landing = landingOf(change);
      const isSuperseded = known !== undefined && known.change !== change.id && change.status !== 'working';
      if (!isSuperseded && !isDeepStrictEqual(known, landing)) await ledger.record({ kind: 'landing', task, landing });
    }),
  );
  org.changes.onNotice.on(({ change, text }) => tell(change, ({ ledger }) => warnOnce(ledger, text)));

  return {
    isClaimed({ run: id = '', task = '' }) {
      const run = runs.loadedRun(id);
      const record = run?.state.tasks.get(task);
      return run?.active === true && record !== undefined && isOpen(record);
    },
    mayReturn: async ({ run = '', task = '' }) =>
      ((await runs.open(run)).state.tasks.get(task)?.task.maxRetries ?? 0) > 0,
    reopen: async ({ run = '', task = '' }, prepare) => (await runs.open(run)).revise(task, prepare),
  };
}
