import { memo, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { Card } from '../../src/vscode/dashboard/protocol';
import { followArrows } from '../shared/arrows';
import { Icon, IconButton } from '../shared/icon';
import { backendText } from '../shared/wording/agents';
import { count, span, spendText } from '../shared/wording/figures';
import { lookOf } from './card-facts';
import { chainOf, workersOf } from './chain';
import { useDashboard } from './dashboard-context';
import { inOrder, ranked } from './ranking';
import { isPlainKey } from './shortcuts';
import type { Cards } from './state';

const ARROWS: Record<string, string | undefined> = { h: 'ArrowLeft', j: 'ArrowDown', k: 'ArrowUp', l: 'ArrowRight' };
/** After a key, no card moves for this long, so the next key lands where the user aimed it. */
const STILL_MS = 3000;

interface CardGridProps {
  cards: Cards;
  team: Card[];
  scope: Card;
  selected: Card;
  now: number;
}

export function CardGrid({ cards, team, scope, selected, now }: CardGridProps): ReactNode {
  const dashboard = useDashboard();
  const [order, setOrder] = useState(() => ({ at: now, keys: ranked(team) }));
  const [stillUntil, setStillUntil] = useState(0);
  const [hasKeyboard, setHasKeyboard] = useState(false);
  const shown = inOrder(team, order.keys);
  if (order.at !== now) {
    const keys = shown.map(({ key }) => key);
    setOrder({ at: now, keys: now < stillUntil ? keys : ranked(team, keys, hasKeyboard ? selected.key : undefined) });
  }

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    if (!isPlainKey(event.nativeEvent)) return;
    setStillUntil(Date.now() + STILL_MS);
    followArrows(event, 'option', ARROWS[event.key]);
  };
  return (
    <section className="agents" aria-label="Agents">
      <div className="pane-head">
        <h2>Agents</h2>
        {scope.parent !== undefined && (
          <span className="ellipsis dim">
            under <strong>{scope.title}</strong>
          </span>
        )}
        {scope.parent !== undefined && (
          <IconButton icon="arrow-up" label="Drill Out" onClick={() => dashboard.set({ scope: scope.parent })} />
        )}
        <IconButton
          icon="add"
          label="Spawn Worker"
          className="quiet trailing"
          onClick={() => dashboard.run('spawnAgent')}
        />
      </div>
      <div
        className="grid"
        role="listbox"
        aria-label="Agents, by need of attention"
        onKeyDown={onKeyDown}
        onPointerDown={() => setStillUntil(Date.now() + STILL_MS)}
        onFocus={() => setHasKeyboard(true)}
        // A dialog only borrows the keyboard: the card is still the page's active element, and must be there afterwards.
        onBlur={({ target }) => setHasKeyboard(document.activeElement === target)}
      >
        {shown.map((card) => (
          <AgentCard
            key={card.key}
            card={card}
            selected={card === selected}
            workers={workersOf(cards, card).filter(({ killed }) => !killed).length}
            superior={chainOf(cards, card).slice(1, -1).at(-1)?.title}
            silence={card.quietSince === undefined ? undefined : span(now - card.quietSince)}
          />
        ))}
      </div>
    </section>
  );
}

interface AgentCardProps {
  card: Card;
  selected: boolean;
  workers: number;
  /** Absent directly under the EA. */
  superior?: string;
  silence?: string;
}

const AgentCard = memo(function AgentCard({ card, selected, workers, superior, silence }: AgentCardProps) {
  const dashboard = useDashboard();
  const { key, title, killed, needsYou } = card;
  const { label, icon, tone } = lookOf(card);
  const symptom = card.health === 'stuck' && silence ? `No sign of life for ${silence}` : card.symptom;
  const trouble = killed ? undefined : (card.hold?.message ?? symptom);
  const doing = trouble ?? [card.activity, card.status ?? card.task].filter(Boolean).join(' · ');
  const facts = [backendText(card), workers > 0 && count(workers, 'worker'), superior && `under ${superior}`];
  const state = silence && !needsYou ? `${label} ${silence}` : label;
  const open = () => dashboard.run(card.inTerminal && !killed ? 'showTerminal' : 'openChat', { agent: key });
  return (
    <div
      className={['agent', needsYou && `attention-${tone ?? 'warning'}`, killed && 'ended'].filter(Boolean).join(' ')}
      role="option"
      aria-selected={selected}
      tabIndex={selected ? 0 : -1}
      onFocus={() => dashboard.set({ selected: key })}
      onDoubleClick={open}
      onKeyDown={(event) => event.key === 'Enter' && !event.repeat && open()}
    >
      <div className="line">
        <Icon name={icon} tone={tone} />
        <strong className="ellipsis">{title}</strong>
      </div>
      <div className="ellipsis small">
        <span className={needsYou ? 'urgent' : undefined}>{state}</span>
        <span className="dim">{facts.flatMap((fact) => (fact ? ` · ${fact}` : [])).join('')}</span>
      </div>
      <div className="line dim small">
        <span className="ellipsis" title={doing}>
          {doing}
        </span>
        <span className="trailing">{spendText(card.spend)}</span>
      </div>
    </div>
  );
});
