import { useMemo, useSyncExternalStore, type ReactNode } from 'react';
import type { MemoryEntry, RunHead } from '../../src/teams/view';
import type { RunAddress } from '../../src/vscode/team/protocol';
import { Failure } from '../shared/failure';
import { Scrollable } from '../shared/scrollable';
import type { Store } from '../shared/store';
import { PHASES } from '../shared/wording/runs';
import { WorkbenchContext } from '../shared/workbench';
import { Detail } from './detail';
import { Header } from './header';
import { Memory } from './memory';
import { useMemoryEntries } from './memory-entries';
import { Notices } from './notices';
import { PastRuns } from './past-runs';
import { RunActions, RunContext, useRun } from './run-context';
import { SpendSheet } from './spend';
import type { RunState } from './state';
import { Tabs } from './tabs';
import { Tasks } from './tasks/tasks';
import { Timeline } from './tasks/timeline';

/** One run, filling its parent. Whoever embeds it folds the run's updates into `store` with `reduce`. */
export function RunView({ store }: { store: Store<RunState> }): ReactNode {
  const state = useSyncExternalStore(store.subscribe, store.get);
  const { address, workdir } = state;
  if (address && workdir) return <Run key={address.run} {...{ address, workdir, state, store }} />;
  if (workdir !== false) return null;
  return <p className="empty">This run belongs to a folder that is not open in this window, or is not trusted yet.</p>;
}

interface RunProps {
  address: RunAddress;
  workdir: string;
  state: RunState;
  store: Store<RunState>;
}

function Run({ address, workdir, state, store }: RunProps): ReactNode {
  const actions = useMemo(() => new RunActions(address, workdir, store), [address, workdir, store]);
  const { run, tab, failure, needs } = state;
  const entries = useMemoryEntries(actions, tab === 'Memory' ? state.memoryVersion : undefined);
  return (
    <RunContext value={actions}>
      <WorkbenchContext value={actions}>
        <div className="run-view">
          {run && <Header run={run} />}
          <Scrollable className="notices">
            {run && <Notices run={run} needs={needs} />}
            {failure && <Failure message={failure} onDismiss={() => actions.set({ failure: undefined })} />}
          </Scrollable>
          {run && (
            <Tabs current={tab}>
              <Sheet {...{ run, state, entries }} />
            </Tabs>
          )}
          <div className="screen-reader-only" role="status">
            {run && `${run.name}: ${PHASES[run.phase].label}`}
          </div>
        </div>
      </WorkbenchContext>
    </RunContext>
  );
}

function Sheet({ run, state, entries }: { run: RunHead; state: RunState; entries?: MemoryEntry[] }): ReactNode {
  const actions = useRun();
  const { tab, tasks, plan, selected } = state;
  switch (tab) {
    case 'Tasks':
    case 'Timeline':
      return (
        <div
          className="split"
          onKeyDown={({ key }) => {
            if (key === 'Escape') actions.set({ selected: undefined });
          }}
        >
          {tab === 'Tasks' ? <Tasks {...{ run, tasks, plan, selected }} /> : <Timeline {...{ run, tasks, selected }} />}
          <Detail {...{ run, tasks, selected }} />
        </div>
      );
    case 'Spend':
      return <SpendSheet run={run} />;
    case 'Memory':
      return entries && <Memory entries={entries} />;
    case 'Runs':
      return <PastRuns current={run} />;
  }
}
