import { Fragment, useEffect, type ReactNode } from 'react';
import type { Card, CommandName } from '../../src/vscode/dashboard/protocol';
import type { History } from '../shared/history';
import { Icon, IconButton } from '../shared/icon';
import { Scrollable } from '../shared/scrollable';
import { healthNotes, remedyFor } from '../shared/wording/agents';
import { isKillable, lookOf } from './card-facts';
import { chainOf, workersOf } from './chain';
import { useDashboard } from './dashboard-context';
import { Screen, Transcript } from './output';
import type { Cards } from './state';

interface FocusPaneProps {
  cards: Cards;
  card: Card;
  scope: Card;
  history?: History;
  now: number;
}

export function FocusPane({ cards, card, scope, history, now }: FocusPaneProps): ReactNode {
  const dashboard = useDashboard();
  const { key, hold, killed } = card;
  useEffect(() => void dashboard.ask('watch', { agent: key }), [dashboard, key]);

  const run = (name: CommandName) => () => dashboard.run(name, { agent: key });
  const look = lookOf(card);
  const chain = chainOf(cards, card);
  const workers = workersOf(cards, card);
  const select = (other: Card) =>
    dashboard.set({ selected: other.key, scope: chainOf(cards, other).includes(scope) ? scope.key : other.key });
  const notes = [hold?.message, ...healthNotes(card)].filter(Boolean).join(' ');
  return (
    <section className="focus" aria-label="Selected agent">
      <div className="pane-head">
        <nav className="chain" aria-label="Chain of command">
          {chain.slice(0, -1).map((superior) => (
            <Fragment key={superior.key}>
              <button className="quiet" onClick={() => select(superior)}>
                <span className="ellipsis">{superior.title}</span>
              </button>
              <Icon name="chevron-right" />
            </Fragment>
          ))}
          <h2 className="ellipsis">{card.title}</h2>
        </nav>
        <span className="line dim small state">
          <Icon name={look.icon} tone={look.tone} /> {look.label}
        </span>
        <span className="line trailing actions">
          {hold && !killed && (
            <button className="primary" onClick={run('fixAgent')}>
              {remedyFor(hold)}
            </button>
          )}
          {workers.length > 0 && card !== scope && (
            <IconButton icon="type-hierarchy-sub" label="Drill In" onClick={() => dashboard.set({ scope: key })} />
          )}
          {card.busy && <IconButton icon="debug-stop" label="Stop" onClick={run('stopAgent')} />}
          <IconButton icon="comment-discussion" label="Open Chat" onClick={run('openChat')} />
          {card.hasTerminal && <IconButton icon="terminal" label="Show Terminal" onClick={run('showTerminal')} />}
          {isKillable(card) && <IconButton icon="trash" label="Kill Worker" onClick={run('killAgent')} />}
        </span>
      </div>
      <Scrollable className="brief small">
        {card.task && (
          <div className="ellipsis" title={card.task}>
            <span className="dim">Task</span> {card.task}
          </div>
        )}
        {card.parent !== undefined && workers.length > 0 && (
          <div className="ellipsis">
            <span className="dim">Workers</span>{' '}
            {workers.map((worker) => (
              <button key={worker.key} className="link" onClick={() => select(worker)}>
                {worker.title}
              </button>
            ))}
          </div>
        )}
        {notes && <div className={card.needsYou ? 'urgent' : 'dim'}>{notes}</div>}
      </Scrollable>
      <div key={key} className="output" role="log" aria-live="off" aria-label={`Output of ${card.title}`} tabIndex={0}>
        {card.inTerminal && !killed ? <Screen agent={key} now={now} /> : history && <Transcript history={history} />}
      </div>
    </section>
  );
}
