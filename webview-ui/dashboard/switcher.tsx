import type { ReactNode } from 'react';
import type { Overview } from '../../src/agents/overview';
import { IconButton } from '../shared/icon';
import { EA_TITLE } from '../shared/wording/agents';
import { useDashboard } from './dashboard-context';
import type { PageState } from './state';

export function Switcher({
  overview: { eas, activeEa },
  needs,
}: {
  overview: Overview;
  needs: PageState['needs'];
}): ReactNode {
  const dashboard = useDashboard();
  return (
    <nav className="switcher" aria-label="Executive assistants">
      {eas.map(({ id, key, name, description }) =>
        id === activeEa ? (
          <h1 key={id} className={eas.length > 1 ? 'ellipsis among' : 'ellipsis'} title={description}>
            {eas.length > 1 ? name : EA_TITLE}
          </h1>
        ) : (
          <button
            key={id}
            className="quiet"
            title={description}
            onClick={() => dashboard.run('switchEa', { agent: key })}
          >
            <span className="ellipsis">{name}</span>
            {needs[id] && (
              <span className="badge" title="Waiting for you">
                {needs[id]}
              </span>
            )}
          </button>
        ),
      )}
      <IconButton icon="add" label="New EA" onClick={() => dashboard.run('newEa')} />
      <IconButton
        icon="gear"
        label="Open Settings"
        className="quiet trailing"
        onClick={() => dashboard.run('openSettings')}
      />
    </nav>
  );
}
