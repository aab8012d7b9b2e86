import { useMemo, useSyncExternalStore, type ReactNode } from 'react';
import type { MemoryEntry } from '../../src/teams/view';
import type { RunAddress } from '../../src/vscode/team/protocol';
import { Failure } from '../shared/failure';
import { Scrollable } from '../shared/scrollable';
import type { Store } from '../shared/store';
import { WorkbenchContext } from '../shared/workbench';
import { Detail } from './detail';
import { Header } from './header';
import { Memory } from './memory';
import { useMemoryEntries } from './memory-entries';
import { Notices } from './notices';
import { PastRuns } from './past-runs';
import { RunActions, RunContext, useRun } from './run-context';
import { SpendSheet } from './spend';
import { showRun, type ShownRun } from './standing';
import type { RunState } from './state';
import { Tabs } from './tabs';
import { Tasks } from './tasks/tasks';
import { Timeline } from './tasks/timeline';

/** One run, filling its parent. */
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
  const { run: head, tasks, tab, failure, needs } = state;
  const shown = useMemo(() => head && showRun(head, tasks, needs), [head, tasks, needs]);
  const entries = useMemoryEntries(actions, tab === 'Memory' ? state.memoryVersion : undefined);
  return (
    <RunContext value={actions}>
      <WorkbenchContext value={actions}>
        <div className="run-view">
          {shown && <Header {...shown} />}
          <Scrollable className="notices">
            {shown && <Notices run={shown.run} needs={needs} />}
            {failure && <Failure message={failure} onDismiss={() => actions.set({ failure: undefined })} />}
          </Scrollable>
          {shown && (
            <Tabs current={tab}>
              <Sheet {...{ shown, state, entries }} />
            </Tabs>
          )}
          <div className="screen-reader-only" role="status">
            {shown && `${shown.run.name}: ${shown.look.label}`}
          </div>
        </div>
      </WorkbenchContext>
    </RunContext>
  );
}

function Sheet({ shown, state, entries }: { shown: ShownRun; state: RunState; entries?: MemoryEntry[] }): ReactNode {
  const actions = useRun();
  const { run, tasks } = shown;
  const { tab, plan, selected } = state;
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
