import type { ReactNode } from 'react';
import type { Happening } from '../../../src/agents/overview';
import type { News } from '../../../src/vscode/dashboard/protocol';
import { Icon, IconButton } from '../../shared/icon';
import { Link } from '../../shared/links';
import type { StateLook } from '../../shared/wording/agents';
import { timeOfDay } from '../../shared/wording/figures';
import { useDashboard } from '../dashboard-context';
import type { Cards } from '../state';
import { Section } from './section';

const LOOKS: Record<Happening['kind'], StateLook> = {
  spawned: { label: 'started', icon: 'person-add' },
  reported: { label: 'reported', icon: 'reply' },
  answered: { label: 'answered', icon: 'comment' },
  failed: { label: 'failed', icon: 'error', tone: 'error' },
  killed: { label: 'was killed', icon: 'circle-slash' },
  event: { label: 'got an event', icon: 'calendar' },
  landed: { label: 'landed a change', icon: 'git-merge', tone: 'success' },
  'run-passed': { label: 'ran to its end', icon: 'pass', tone: 'success' },
  'run-failed': { label: 'did not finish its run', icon: 'error', tone: 'error' },
};

export function SinceYouLeft({ news: { since, latest, total }, cards }: { news: News; cards: Cards }): ReactNode {
  const dashboard = useDashboard();
  const note = [
    since !== undefined && `at ${timeOfDay(since)}`,
    total > latest.length && `latest ${latest.length} of ${total}`,
  ];
  const markRead = total > 0 && (
    <IconButton icon="check-all" label="Mark as Read" onClick={() => dashboard.act('markRead', {})} />
  );
  return (
    <Section
      title="Since you left"
      note={note.filter(Boolean).join(' · ')}
      action={markRead}
      empty="Nothing has happened."
    >
      {latest.map(({ at, agent, name, kind, text }, index) => {
        const { label, icon, tone } = LOOKS[kind];
        // These are filed under the EA, though they name a team or an author.
        const title = kind === 'landed' || kind.startsWith('run-') ? undefined : cards.get(agent)?.title;
        return (
          <li key={total - index}>
            <Icon name={icon} tone={tone} />
            <div className="item">
              <div className="line">
                <span className="ellipsis">
                  {title === undefined ? (
                    name
                  ) : (
                    <Link title={`Open the chat of ${title}`} onOpen={() => dashboard.run('openChat', { agent })}>
                      <strong>{title}</strong>
                    </Link>
                  )}{' '}
                  {label}
                </span>
                <time className="trailing dim small">{timeOfDay(at)}</time>
              </div>
              <div className="ellipsis dim small" title={text}>
                {text}
              </div>
            </div>
          </li>
        );
      })}
    </Section>
  );
}
