import { shownChanges } from '../changes/describe';
import { senderName } from '../chat/entry-text';
import type { EaState } from './ea-state';
import type { Org } from './org';
import type { EaView, EventView, GoalSummary, ProjectView, Overview } from './overview';
import type { OrgState } from './state';

/** Soonest first. */
export function eventViewsOf(state: OrgState, eaState: EaState): EventView[] {
  return [...eaState.events.values()]
    .map(({ id, from, receiver, payload, due, everySeconds, cron, team }) => ({
      ...{ id, payload, due, everySeconds, cron },
      ea: eaState.id,
      sender: senderName(from),
      receiver: state.agents.get(receiver)?.name ?? '',
      agent: receiver,
      team: team?.file,
    }))
    .sort((a, b) => a.due - b.due);
}

function eaViewOf({ id, key, name, description, spent, recentThreads }: EaState): EaView {
  return { id, key, name, description, spent, recentThreads };
}

function projectViewsOf(eaState: EaState): ProjectView[] {
  return [...eaState.projects].map(([id, name]) => {
    const work = [...eaState.work.values()].filter(({ project }) => project === id);
    return {
      id,
      ea: eaState.id,
      name,
      tasks: { total: work.length, done: work.filter(({ status }) => status === 'done').length },
    };
  });
}

export function overviewOf(
  { state, services, changes, runners }: Pick<Org, 'changes' | 'runners' | 'services' | 'state'>,
  goals: GoalSummary[],
): Overview {
  const eaStates = [...state.eaStates.values()];
  const { dashboard, terminal, limits, forge } = services.settings.current;
  return {
    activeEa: state.activeEa,
    eas: eaStates.map(eaViewOf),
    projects: eaStates.flatMap(projectViewsOf),
    events: eaStates.flatMap((eaState) => eventViewsOf(state, eaState)).sort((a, b) => a.due - b.due),
    changes: shownChanges(changes),
    goals,
    lastLanded: changes.state.landings.at(-1)?.change,
    brokenBase: changes.brokenBase,
    queue: changes.turns.view,
    remote: runners.view,
    settings: { dashboard, terminal, limits, forge },
  };
}
