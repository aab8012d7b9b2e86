import { useLayoutEffect, useRef, type ReactNode } from 'react';
import type { Overview } from '../../src/agents/overview';
import { Icon } from '../shared/icon';
import { count, span } from '../shared/wording/figures';
import { useDashboard } from './dashboard-context';
import { focusInbox } from './keyboard';
import { Spent } from './spent';
import type { PageState } from './state';
import { Switcher } from './switcher';

const QUOTE_MS = 60_000;

interface SummaryProps {
  state: PageState;
  overview: Overview;
  now: number;
  /** Figures that wrapped onto another line would otherwise push down all that is below. */
  keepsHeight: boolean;
}

export function Summary({ state, overview, now, keepsHeight }: SummaryProps): ReactNode {
  const dashboard = useDashboard();
  const header = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const element = header.current;
    if (element) element.style.height = keepsHeight ? `${element.getBoundingClientRect().height}px` : '';
  }, [keepsHeight]);
  const { problems, needs } = state;
  const cards = [...state.cards.values()];
  const live = cards.filter(({ killed }) => !killed);
  const calm = live.filter(({ needsYou }) => !needsYou);
  const working = calm.filter(({ busy, health }) => busy && health !== 'queued').length;
  const queued = calm.filter(({ health, blockedBy }) => health === 'queued' && !blockedBy).length;
  const waiting = needs[overview.activeEa] ?? 0;
  const ea = overview.eas.find(({ id }) => id === overview.activeEa);
  const [next] = overview.events;
  const { quotes } = overview.settings.dashboard;
  const quote = quotes[Math.floor(now / QUOTE_MS) % quotes.length];
  return (
    <header ref={header}>
      <Switcher overview={overview} needs={needs} />
      {quote && (
        <div className="quote ellipsis dim" title={quote}>
          {quote}
        </div>
      )}
      <div className="figures">
        <span>
          <strong>{live.length}</strong> {live.length === 1 ? 'agent' : 'agents'}
        </span>
        <span>
          <strong>{working}</strong> working
        </span>
        {queued > 0 && (
          <span>
            <strong>{queued}</strong> queued
          </span>
        )}
        <span>
          <strong>{calm.length - working - queued}</strong> idle
        </span>
        {waiting > 0 && (
          <button className="quiet" onClick={() => dashboard.run('showNeeds')}>
            <Icon name="bell-dot" tone="warning" />
            <strong>{waiting}</strong> {waiting === 1 ? 'needs' : 'need'} you
          </button>
        )}
        {problems.length > 0 && (
          <button className="quiet" onClick={focusInbox}>
            <Icon name="warning" tone="warning" />
            {count(problems.length, 'warning')}
          </button>
        )}
        {next && (
          <span title={next.payload}>
            <Icon name="calendar" /> Next event {next.due > now ? 'in' : ''}{' '}
            <strong>{next.due > now ? span(next.due - now) : 'now'}</strong>
          </span>
        )}
        <span className="trailing">{ea && <Spent ea={ea} cards={cards} limits={overview.settings.limits} />}</span>
      </div>
    </header>
  );
}
