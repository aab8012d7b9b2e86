import type { ReactNode } from 'react';
import type { EaView, Standing } from '../../src/org/standing';
import type { Card } from '../../src/vscode/dashboard/protocol';
import { Icon, IconButton } from '../shared/icon';
import { EA_TITLE } from '../shared/wording/agents';
import { compact, count, dollars, span, spendText, tokensOf } from '../shared/wording/figures';
import { useDashboard } from './dashboard-context';
import { focusInbox } from './focus';
import { Meter } from './meter';
import type { PageState } from './state';

const WARNING_SHARE = 0.8;

export function Summary({ state, standing, now }: { state: PageState; standing: Standing; now: number }): ReactNode {
  const dashboard = useDashboard();
  const { problems, needs } = state;
  const cards = [...state.cards.values()];
  const live = cards.filter(({ killed }) => !killed);
  const calm = live.filter(({ needsYou }) => !needsYou);
  const working = calm.filter(({ busy, health }) => busy && health !== 'queued').length;
  const queued = calm.filter(({ health }) => health === 'queued').length;
  const waiting = needs[standing.activeEa] ?? 0;
  const ea = standing.eas.find(({ id }) => id === standing.activeEa);
  const [next] = standing.events;
  return (
    <header>
      <Switcher standing={standing} needs={needs} />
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
        <span className="trailing">{ea && <Spent ea={ea} cards={cards} limits={standing.settings.limits} />}</span>
        {next && (
          <span title={next.payload}>
            <Icon name="calendar" /> Next event {next.due > now ? 'in' : ''}{' '}
            <strong>{next.due > now ? span(next.due - now) : 'now'}</strong>
          </span>
        )}
      </div>
    </header>
  );
}

function Switcher({
  standing: { eas, activeEa },
  needs,
}: {
  standing: Standing;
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

function Spent({
  ea: { spent },
  cards,
  limits,
}: {
  ea: EaView;
  cards: Card[];
  limits: Standing['settings']['limits'];
}): ReactNode {
  const partial = spent.costUsd !== undefined && spendText(cards.map(({ spend }) => spend))?.endsWith('+');
  const cost = (amount: number) => dollars(amount) + (partial ? '+' : '');
  const budgets = [
    {
      name: 'Cost',
      used: spent.costUsd,
      limit: limits.maxCostBudget,
      word: cost,
      whole: dollars(limits.maxCostBudget),
    },
    {
      name: 'Tokens',
      used: tokensOf(spent),
      limit: limits.maxTokenBudget,
      word: compact,
      whole: compact(limits.maxTokenBudget),
    },
  ].filter(({ used, limit }) => used !== undefined || limit > 0);
  if (budgets.length === 0) return 'No spend reported';
  return budgets.map(({ name, used, limit, word, whole }) => {
    const share = (used ?? 0) / limit;
    return (
      <span
        key={name}
        className="budget"
        title={partial && name === 'Cost' ? 'Some agents report no cost, so the real total is higher.' : undefined}
      >
        {name} <strong>{used === undefined ? 'unknown' : word(used)}</strong>
        {limit > 0 && ` of ${whole}`}
        {limit > 0 && used !== undefined && (
          <Meter share={share} tone={share > 1 ? 'error' : share >= WARNING_SHARE ? 'warning' : 'info'} />
        )}
      </span>
    );
  });
}
