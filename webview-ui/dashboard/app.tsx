import { useEffect, useMemo, useState, useSyncExternalStore, type ReactNode } from 'react';
import type { Overview } from '../../src/agents/overview';
import type { Card } from '../../src/vscode/dashboard/protocol';
import { useClock } from '../shared/clock';
import { Failure } from '../shared/failure';
import type { Store } from '../shared/store';
import { WorkbenchContext } from '../shared/workbench';
import { CardGrid } from './card-grid';
import { teamOf } from './chain';
import { Dashboard, DashboardContext, useDashboard } from './dashboard-context';
import { FocusPane } from './focus-pane';
import { HelpBar, HelpSheet } from './help';
import { focusCards } from './keyboard';
import { ranked } from './ranking';
import { followShortcut } from './shortcuts';
import { Inbox } from './side/inbox';
import { Events, Projects, Runs } from './side/lists';
import { SinceYouLeft } from './side/news';
import { Runners } from './side/runners';
import type { PageState } from './state';
import { Summary } from './summary';

export function App({ store }: { store: Store<PageState> }): ReactNode {
  const state = useSyncExternalStore(store.subscribe, store.get);
  const { address, workdir, overview, cards, problems } = state;
  const dashboard = useMemo(
    () => address && workdir !== undefined && new Dashboard(address, workdir, store),
    [address, workdir, store],
  );
  const ea = [...cards.values()].find(({ parent }) => parent === undefined);
  if (!dashboard || !overview || !ea) {
    return (
      <main className="notice dim">
        {dashboard === false && (
          <p>This dashboard belongs to a folder that is not open in this window, or is not trusted yet.</p>
        )}
        {problems.map(({ message }) => (
          <p key={message} role="alert">
            {message}
          </p>
        ))}
      </main>
    );
  }
  return (
    <DashboardContext value={dashboard}>
      <WorkbenchContext value={dashboard}>
        <Overview {...{ state, overview, ea }} />
      </WorkbenchContext>
    </DashboardContext>
  );
}

function Overview({ state, overview, ea }: { state: PageState; overview: Overview; ea: Card }): ReactNode {
  const dashboard = useDashboard();
  const { cards, failure } = state;
  const { refreshSeconds, showEventQueue, sidePane } = overview.settings.dashboard;
  const now = useClock(refreshSeconds);
  const [inboxPointed, setInboxPointed] = useState(false);
  const scope = cards.get(state.scope ?? -1) ?? ea;
  const team = teamOf(cards, scope);
  const selected = team.find(({ key }) => key === state.selected) ?? cards.get(ranked(team)[0] ?? -1) ?? scope;

  // Otherwise a selection that nobody made would wander with the ranking.
  useEffect(() => {
    if (state.selected !== selected.key) dashboard.set({ selected: selected.key });
  }, [dashboard, state.selected, selected.key]);

  useEffect(() => {
    const onKey = (event: KeyboardEvent) => followShortcut(event, { dashboard, overview, cards, selected, scope });
    // The editor focuses the page as a whole, and so does the removal of whatever had the keyboard.
    const adoptKeyboard = () => {
      // Scrolling now would move the page under a click that is half done.
      if (document.hasFocus() && document.activeElement === document.body) focusCards({ preventScroll: true });
    };
    window.addEventListener('keydown', onKey);
    window.addEventListener('focus', adoptKeyboard);
    if (document.getSelection()?.isCollapsed !== false) adoptKeyboard();
    return () => {
      window.removeEventListener('keydown', onKey);
      window.removeEventListener('focus', adoptKeyboard);
    };
  }, [dashboard, overview, cards, selected, scope, state.questions]);

  const history = state.output?.agent === selected.key ? state.output.history : undefined;
  return (
    <>
      <Summary {...{ state, overview, now }} keepsHeight={inboxPointed} />
      <main className={`panes side-${sidePane}`}>
        <div className="stage">
          <CardGrid key={scope.key} {...{ cards, team, scope, selected, now }} />
          <FocusPane {...{ cards, scope, history, now }} card={selected} />
        </div>
        <aside>
          <Inbox questions={state.questions} problems={state.problems} onPointed={setInboxPointed} />
          {overview.remote && <Runners {...overview.remote} />}
          <Projects projects={overview.projects} />
          <Runs runs={state.runs} />
          {showEventQueue && <Events events={overview.events} now={now} />}
          <SinceYouLeft news={state.news} cards={cards} />
        </aside>
      </main>
      {failure && <Failure message={failure} onDismiss={() => dashboard.set({ failure: undefined })} />}
      <HelpBar />
      {state.helpShown && <HelpSheet />}
    </>
  );
}
