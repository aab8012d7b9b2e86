import type { ReactNode } from 'react';
import { followArrows } from '../shared/arrows';
import { useRun } from './run-context';
import { TABS, type Tab } from './state';

export function Tabs({ current, children }: { current: Tab; children: ReactNode }): ReactNode {
  const actions = useRun();
  return (
    <>
      <div className="tabs" role="tablist" aria-label="Parts of the run" onKeyDown={(key) => followArrows(key, 'tab')}>
        {TABS.map((tab) => (
          <button
            key={tab}
            role="tab"
            aria-selected={tab === current}
            tabIndex={tab === current ? 0 : -1}
            onFocus={() => actions.set({ tab })}
            onClick={() => actions.set({ tab })}
          >
            {tab}
          </button>
        ))}
      </div>
      <div className="tab-panel" role="tabpanel" aria-label={current}>
        {children}
      </div>
    </>
  );
}
